"""The names and words in which a study is shown, which are those of the tool that made it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bayesopt import arguments
from bayesopt.analysis.best import census, is_feasible, state_of
from bayesopt.messages import counted
from bayesopt.trial import Trial

# A tool is known by its key in `Result.tools`, and only `Terms.of` asks.
SEARCH_KEY = "search_cv"
PROGRAM_KEY = "metric"  # holds the name under which the program of `bayesopt run` prints its value
ENDINGS = {
    "n_trials": "It ran all its trials.",
    "timeout": "It ran out of time.",
    "budget": "It spent its budget.",
    "patience": "It stopped for lack of progress.",
    "exhausted": "It tried every point.",
    "callback": "A callback stopped it.",
    "interrupted": "It was interrupted.",
    "stopped": "It was stopped from outside.",
}


@dataclass(frozen=True)
class Terms:
    """The defaults are for a study of a Python function."""

    objectives: tuple[str, ...] = ()  # their names, if they have any
    pruned: str = "pruned"
    has_notes: bool = True  # or the trials' metadata is the tool's own
    has_own_luck: bool = True  # or all trials share most of it, as they do their folds, and no estimate takes it out
    has_space_file: bool = False
    costs_are_seconds: bool = False  # even those that are given

    @classmethod
    def of(cls, tools: Mapping[str, Any], objectives: tuple[str, ...] = ()) -> "Terms":
        if SEARCH_KEY in tools:
            return cls(objectives, "stopped early", has_notes=False, has_own_luck=False, costs_are_seconds=True)
        if PROGRAM_KEY in tools:
            return cls(objectives or (tools[PROGRAM_KEY],), has_space_file=True)
        return cls(objectives)

    def names(self, n_objectives: int) -> list[str]:
        if self.objectives:
            return list(self.objectives)
        return ["value"] if n_objectives == 1 else [f"objective {position}" for position in range(n_objectives)]

    def position(self, objective: Any, n_objectives: int) -> int:
        """Of an objective that the user gives by its position or its name."""
        if isinstance(objective, str) and self.objectives:
            return self.objectives.index(arguments.one_of("objective", objective, self.objectives))
        if isinstance(objective, str):
            raise ValueError(f"objective must be a position, as the objectives have no names, got {objective!r}")
        if (position := arguments.whole("objective", objective, at_least=0)) >= n_objectives:
            raise ValueError(f"objective must be below {n_objectives}, the number of objectives, got {position}")
        return position

    def state(self, trial: Trial) -> str:
        """Finer than the trial's own. A pending one without a start has lost its process."""
        if (state := state_of(trial)) == "complete" and not is_feasible(trial):
            return "infeasible"
        if state == "pending":
            return "unfinished" if trial.started is None else "running"
        return self.pruned if state == "pruned" else state

    def status(self, trials: Sequence[Trial], stop_reason: str | None) -> str:
        counts = f"{counted(len(trials), 'trial')}: {census(map(self.state, trials))}." if trials else "No trials yet."
        return f"{counts} {ENDINGS[stop_reason]}" if stop_reason in ENDINGS else counts

    def note_keys(self, trials: Iterable[Trial]) -> list[str]:
        """Of the user's notes, in the order in which they first appear."""
        return list(dict.fromkeys(key for trial in trials for key in trial.metadata)) if self.has_notes else []
