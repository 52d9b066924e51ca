"""The arguments of a study."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Union

import numpy as np

from bayesopt import arguments
from bayesopt.gp import KERNELS
from bayesopt.search.acquisition import Acquisition, resolve
from bayesopt.space import Dimension, Key, Space
from bayesopt.storage.location import Location, Memory, locate
from bayesopt.storage.protocol import Storage
from bayesopt.study.result import Result
from bayesopt.trial import Params

if TYPE_CHECKING:
    from bayesopt.study.stored import StoredStudy

MAX_OBJECTIVES = 20

Directions = str | Sequence[str] | Mapping[str, str]
KernelName = Literal["rbf", "matern32", "matern52"]
AcquisitionName = Literal["pi", "ei", "ucb"]
RandomState = int | np.random.Generator | np.random.RandomState | None
Earlier = Union[Result, "StoredStudy", Location]
WarmStart = Earlier | Sequence[Earlier] | None


class StudyOptions(TypedDict, total=False):
    """The options of `Optimizer`, for the functions that pass them on."""

    kernel: KernelName
    acquisition: AcquisitionName | Acquisition
    where: Callable[[Params], bool] | None
    allow_repeats: bool
    prune: bool
    warmup_steps: int
    storage: Location | None
    random_state: RandomState
    study_name: str | None
    budget: float | None
    enqueue: Iterable[Params] | Params | None
    update_space: bool
    warm_start: WarmStart
    per_case: bool
    metadata: Mapping[str, Any] | None


@dataclass(repr=False)  # a URL may hold a password
class Arguments:
    """Those that hold while a study is open, checked. A pickle keeps them by name: give a new one a default."""

    space: Mapping[str, Dimension]
    direction: Any
    kernel: str = "matern52"
    acquisition: Any = "ei"
    where: Callable[[Params], bool] | None = None
    allow_repeats: bool = False
    prune: bool = True
    warmup_steps: int = 0
    storage: Location | None = None
    random_state: Any = None
    study_name: str | None = None
    budget: float | None = None
    per_case: bool = False
    objective_names: tuple[str, ...] = ()  # the keys of `direction`, if that is a dict

    def __post_init__(self) -> None:
        if isinstance(self.direction, Mapping):
            self.objective_names = tuple(self.direction)
        self.direction = _direction(self.direction)
        self.kernel = arguments.one_of("kernel", self.kernel, KERNELS)
        self.acquisition = resolve(self.acquisition)
        if self.where is not None:
            arguments.function("where", self.where)
        self.allow_repeats = arguments.flag("allow_repeats", self.allow_repeats)
        self.prune = arguments.flag("prune", self.prune)
        self.per_case = arguments.flag("per_case", self.per_case)
        self.warmup_steps = arguments.whole("warmup_steps", self.warmup_steps, at_least=0)
        self.random_state = arguments.seed(self.random_state)
        if self.storage is None and self.study_name is not None:
            raise ValueError(f"study_name={self.study_name!r} needs a storage: without one the study is not kept")
        if self.budget is not None:
            self.budget = arguments.number("budget", self.budget, above=0)

    def located(self) -> Storage:
        return Memory() if self.storage is None else locate(self.storage, self.study_name)

    def key_to_enqueue(self, space: Space, params: Params) -> Key:
        key = space.key_of(params, partial=True)
        if self.where and space.is_whole(key) and not self.where(space.params_of(key)):
            raise ValueError(f"where does not allow the params {params!r}")
        return key


def _direction(direction: Any) -> str | list[str]:
    given = direction if isinstance(direction, list | tuple | Mapping) and direction else [direction]
    if len(given) > MAX_OBJECTIVES:
        raise ValueError(f"direction may list at most {MAX_OBJECTIVES} objectives, got {len(given)}")
    if not isinstance(given, Mapping):
        titled = [("direction", each) for each in given]
    elif all(isinstance(name, str) and name for name in given):
        titled = [(f"direction[{name!r}]", each) for name, each in given.items()]
    else:
        raise TypeError(f"the keys of direction must be names, got {list(given)}")
    checked = [arguments.one_of(title, each, ("minimize", "maximize")) for title, each in titled]
    return checked[0] if len(checked) == 1 else checked
