"""What is kept for later candidates, within a bound on memory: fitted ensembles, and preprocessed folds."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import cloudpickle
import joblib
from cachetools import LRUCache
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from bayesopt.tuning.evaluate.folds import Part
from bayesopt.tuning.resume.fingerprint import is_library_code

MAX_BYTES = 256 * 2**20  # in each worker


class Cache:
    """Drops what has gone unused for longest. An entry is never changed, so threads may share it."""

    def __init__(self) -> None:
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(MAX_BYTES, getsizeof=itemgetter(1))
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Cache, ()  # a worker starts with an empty one

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._entries.get(key, (None, 0))[0]

    def put(self, key: Hashable, value: Any) -> None:
        counter = _ByteCounter()
        with suppress(Exception):  # it is too large, or refuses to pickle, which an object may do in any way
            cloudpickle.dump(value, counter, protocol=5)
            with self._lock:
                self._entries[key] = value, counter.size


class _ByteCounter:
    """A file that only counts, so that weighing a model does not copy it."""

    size = 0

    def write(self, chunk: Any) -> None:
        self.size += memoryview(chunk).nbytes
        if self.size > MAX_BYTES:
            raise OverflowError


@dataclass(frozen=True)
class Preprocessing:
    """The steps of a pipeline before its model. Candidates that agree on them share one fit on each fold."""

    steps: Pipeline
    model: Any
    key: str  # the same for equal steps

    @classmethod
    def inside(cls, estimator: Any) -> "Preprocessing | None":
        """None unless the steps are all scikit-learn's: one of the user's may depend on more than its parameters."""
        *steps, model = _flattened(estimator)
        named = [(str(place), step) for place, step in enumerate(steps) if step not in (None, "passthrough")]
        if not named or not hasattr(model, "fit"):
            return None
        pipeline = Pipeline(named)
        code = (value for value in pipeline.get_params().values() if callable(value) or hasattr(value, "fit"))
        if not all(map(is_library_code, code)):
            return None
        try:
            return cls(pipeline, model, joblib.hash(pipeline))
        except Exception:  # it does not pickle
            return None

    def applied(self, train: Part, test: Part) -> tuple[Part, Part]:
        steps = clone(self.steps)
        return replace(train, X=steps.fit_transform(*train.arguments)), replace(test, X=steps.transform(test.X))


def _flattened(estimator: Any) -> Iterator[Any]:
    if type(estimator) is Pipeline and estimator.steps:
        yield from (step for _, step in estimator.steps[:-1])
        yield from _flattened(estimator.steps[-1][1])
    else:
        yield estimator
