"""Whether tuning helped, whether more of it would, and which settings matter."""

from dataclasses import dataclass

from bayesopt.analysis.best import finished, signs
from bayesopt.analysis.findings import FIRST, Findings, standard_error
from bayesopt.messages import counted, number, roughly
from bayesopt.report.holdout import GUESSING, Holdout
from bayesopt.study.result import Result, findings_of
from bayesopt.tuning.record import SearchRecord, Verdict

HEADLINES = {"better": "Yes", "within_noise": "Not by more than the noise", "worse": "No", "unknown": "Cannot tell"}
NO_PATTERN = "So far the settings explain the values no better than chance would"
MINOR = 0.05  # the importance below which a setting matters little


@dataclass(frozen=True)
class Answer:
    headline: str
    reason: str
    code: str = ""  # for the reader to copy


def helped(result: Result, holdout: Holdout | None) -> Answer:
    if (search := SearchRecord.of(result.tools)) and search.verdict:
        return _against_own_settings(search.verdict, signs(result.direction)[0], holdout)
    findings = findings_of(result)
    if isinstance(result.direction, str):
        return _against_first_trial(findings)
    later = findings.on_front_since(FIRST)
    reason = f"{later} of the {len(findings.front)} trials on the front came after the first {FIRST}."
    if later and not findings.has_pattern:
        return Answer(HEADLINES["unknown"], f"{reason} {NO_PATTERN}, so they may be luck.")
    return Answer("Yes" if later else "Not beyond the first trials", reason)


def _against_first_trial(findings: Findings) -> Answer:
    best, first, noise = findings.estimates.best, findings.estimates.first, findings.estimates.noise
    if best.number == first.number:
        return Answer("Not beyond the first trial", f"No trial beat trial {first.number}.")
    if noise:
        reason = (
            f"With the luck taken out, the best setting is worth {number(best.value)}, against "
            f"{number(first.value)} for that of trial {first.number}. "
            f"One trial's value is off by about {roughly(noise)}."
        )
    else:
        reason = f"The best value is {number(best.value)}, against {number(first.value)} in trial {first.number}."
    if not findings.has_pattern:
        doubt = "The gain is real only if the objective gives the same value each time."
        return Answer(HEADLINES["within_noise" if noise else "unknown"], f"{reason} {NO_PATTERN}. {doubt}")
    return Answer("Yes, against the first trial" if findings.beats_first() else HEADLINES["within_noise"], reason)


def _against_own_settings(verdict: Verdict, sign: float, holdout: Holdout | None) -> Answer:
    """The verdict's scores are scikit-learn's, where more is better, even if the study is shown as a loss."""
    outcome, reason = verdict["outcome"], verdict["summary"]
    if verdict["margin"] is not None and verdict["best_score"] is not None and verdict["baseline_score"] is not None:
        best, own = number(-sign * verdict["best_score"]), number(-sign * verdict["baseline_score"])
        reason = (
            f"In cross-validation the best settings score {best}, and the untuned ones {own}: a gain of "
            f"{roughly(verdict['gain'])}, give or take {roughly(verdict['margin'])} (95% interval over paired folds). "
            "The best score is optimistic, since the same folds chose it."
        )
    if holdout is None or holdout.tuned is None or holdout.untuned is None:
        return Answer(HEADLINES[outcome], reason)
    if holdout.verdict == GUESSING:
        return Answer(HEADLINES["unknown"], f"Even after tuning, the model is not shown to beat guessing. {reason}")
    if not holdout.gain_interval:
        return Answer(HEADLINES["unknown"], f"The test rows cannot compare the two. {reason}")
    # Only the test rows decide, since the folds chose the winner.
    gain = sign * (holdout.untuned - holdout.tuned)
    low, high = sorted(-sign * end + 0.0 for end in holdout.gain_interval)
    if low == high == 0:
        return Answer(HEADLINES["worse"], f"The tuned and the untuned model score alike on every test row. {reason}")
    change = f"gains {roughly(gain)}" if gain > 0 else f"loses {roughly(-gain)}" if gain else "gains nothing"
    reason = f"On the test rows tuning {change} (95% interval of the gain: {roughly(low)} to {roughly(high)}). {reason}"
    return Answer(HEADLINES["better" if low > 0 else "worse" if high < 0 else "unknown"], reason)


def more_trials(result: Result) -> Answer:
    findings = findings_of(result)
    if result.stop_reason == "exhausted":
        return Answer("No", "Every point of the space has been tried.")
    if len(finished(result.trials)) < (needed := findings.trials_to_explore()):
        return Answer("Likely: it is early", f"A space of this size takes about {needed} trials to explore.")
    recent = findings.recent()
    last = f"The last {len(recent)} trials"
    if not isinstance(result.direction, str):
        new = findings.on_front_since(recent[0].number)
        if new and not findings.has_pattern:
            return Answer(HEADLINES["unknown"], f"{last} put {new} on the front. {NO_PATTERN}.")
        return Answer("Likely" if new else "Unlikely", f"{last} put {new} on the front.")
    if (gain := findings.recent_gain()) is None:
        return Answer("Likely", f"The first usable value came only in {last.lower()}.")
    least, yardstick = _least_gain(result, findings)
    history = f"{last} improved the best value by {roughly(gain)}" if gain else f"{last} found nothing better"
    if findings.surfaces and not findings.has_pattern:
        return Answer(HEADLINES["unknown"], f"{history}. {NO_PATTERN}: if the objective is noisy, steady it first.")
    if gain > least:
        return Answer("Likely", f"{history}, which is more than {yardstick} ({roughly(least)}).")
    history += f", which is within {yardstick} ({roughly(least)})" if gain else ""
    if (hope := findings.expected_gain()) > least:
        return Answer("Possibly", f"{history}, but a model of the trials expects {roughly(hope)} from the next one.")
    return Answer("Unlikely", f"{history}, and a model of the trials expects no gain that matters from the next one.")


def what_matters(findings: Findings, value_names: list[str]) -> Answer:
    if not findings.surfaces:
        return Answer(HEADLINES["unknown"], "Too few trials differ in their values so far.")
    if not findings.has_pattern:
        return Answer(HEADLINES["unknown"], f"{NO_PATTERN}.")
    leaders, sentences = [], []
    for objective, shares in findings.importances.items():
        leaders += [name for name, share in shares.items() if share > max(shares.values()) / 2][:3]
        major = [f"{name} {share:.0%}" for name, share in shares.items() if share >= MINOR or name in leaders]
        sentences.append(f"Shares in how {value_names[objective]} varies: {', '.join(major)}.")
    if n_minor := sum(findings.importance(name) < MINOR and name not in leaders for name in findings.space):
        verb = "has" if n_minor == 1 else "each have"
        sentences.append(f"{counted(n_minor, 'other setting')} {verb} under {MINOR:.0%}.")
    return Answer(", ".join(dict.fromkeys(leaders)), " ".join(sentences))


def fold_error(result: Result) -> float | None:
    """Of a search's best score."""
    search = SearchRecord.of(result.tools)
    return standard_error(search.scores(result.best_trial)) if search else None


def _least_gain(result: Result, findings: Findings) -> tuple[float, str]:
    """The gain that matters, and what it is called."""
    if (error := fold_error(result)) is not None:
        return error, "its standard error over the folds"
    small = 0.01 * findings.lead(), "1% of its lead over a typical early trial"
    return max(small, (2 * findings.estimates.noise, "what luck can give one trial"))
