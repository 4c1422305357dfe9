"""What went wrong in a failing trace, and so why a skill degraded. No model is asked."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from attrs import frozen

from skillgauge.kernel import TRIGGER, Assertion, Case, Trace, count, usual_tool_name
from skillgauge.study import Comparison, Pair, Result
from skillgauge.suites.transcript import loads_a_skill

Nature = Literal["trigger", "tool", "format", "forbidden", "wrong_value", "absent"]
Origin = Literal["refused", "not_triggered", "token_limit", "empty", "asked", "tool_or_format"]

_SUMMARIES: dict[Origin, str] = {
    "refused": "the provider's safety filter refused to answer",
    "not_triggered": "the skill was not triggered",
    "token_limit": "the answer reached the token or turn limit",
    "empty": "the answer was empty, or nearly so",
    "asked": "the model asked a question, and gave no answer",
}
_FEW_WORDS = 3
_IS_JSON = ("output_format", "json")

_SHAPE_COMPLAINTS = ("is a required property", "is not of type", "Additional properties")
_ANCHORS = re.compile(r"\A(?:\(\?[a-z]+\))?(?:\\A|\^)?(.*?)(?:\\[Zz]|(?<!\\)\$)?\Z", re.DOTALL)
_OPENING = re.compile(r"(?:\(\?[a-z]+\))?\\A(?:\\s[*+?])?(\w+|\\[^\w\s])(?![?*{|])")
_SYNTAX = re.compile(r"\\[pP]\{\w+\}|\\.|\[[^\]]*\]|\{[\d,]+\}|\(\?(?:[a-z]+\)|P?<\w+>)")


class Miss(NamedTuple):
    """One failed check of one trial."""

    text: str
    """The check, then what the grader said."""
    assertion: Assertion | None
    """None for a prose criterion, the trigger, or a plugin's grader."""
    nature: Nature


def misses(case: Case, result: Result, trace: Trace) -> list[Miss]:
    found = []
    for text in result.failed_checks:
        named = (each for each in case.assertions if f"{text}: ".startswith(f"{each}: "))
        assertion = max(named, key=lambda each: len(str(each)), default=None)
        if assertion:
            found.append(Miss(text, assertion, _nature(assertion, text, trace.output)))
        else:
            found.append(Miss(text, None, "trigger" if text.split(":")[0] == TRIGGER else "absent"))
    return found


def wording_of(assertion: Assertion) -> str:
    """What it looks for, without a pattern's syntax."""
    target = assertion.target
    text = target if isinstance(target, str) else json.dumps(target, ensure_ascii=False)
    return _SYNTAX.sub(" ", text) if assertion.type.endswith("regex") else text


def was_passed_over(skill: str, trace: Trace) -> bool:
    """Whether the model did not choose the skill. Meaningful only if it was `offered`."""
    return trace.assets_used is not None and skill not in trace.assets_used


def _nature(assertion: Assertion, said: str, output: str) -> Nature:
    words = assertion.type.split("_")
    if "tool" in words:
        return "tool"
    if "not" in words:
        return "forbidden"
    if assertion.type == "json_schema":
        misshapen = "is not JSON" in said or any(each in said for each in _SHAPE_COMPLAINTS)
        return "format" if misshapen else "wrong_value"
    if assertion.type == "matches_regex" and "file" not in assertion.options:
        return "format" if _misses_the_form(assertion, output) else "absent"
    return "format" if assertion.type == "output_format" else "absent"


def was_cut_short(case: Case, trace: Trace) -> bool:
    """Whether the answer reached a limit, and had not already failed by its first words."""
    return trace.truncated and not any(_opens_wrongly(a, trace.output) for a in case.assertions)


def _opens_wrongly(assertion: Assertion, output: str) -> bool:
    if not output.strip() or "file" in assertion.options:
        return False
    if assertion.type == "json_schema" or (assertion.type, assertion.target) == _IS_JSON:
        return not re.match(r'\s*([{\["\d-]|true|false|null)', output)
    opening = assertion.type == "matches_regex" and _OPENING.match(assertion.target)
    return bool(opening and not re.match(rf"\s*{opening[1]}", output, re.IGNORECASE))


def _misses_the_form(assertion: Assertion, output: str) -> bool:
    """Whether the output missed a pattern's form rather than its content.

    A pattern can ask for both at once.
    """
    import regex

    if not re.search(r"\w", wording_of(assertion)):
        return True
    if _opens_wrongly(assertion, output):
        return True
    # What it wants is there, with something before or after it.
    unanchored = _ANCHORS.sub(r"\1", assertion.target)
    try:
        loose = regex.search(f"(?im){unanchored}", output, timeout=1)
    except (regex.error, TimeoutError):
        return False
    return unanchored != assertion.target and loose is not None


@frozen(kw_only=True)
class Diagnosis:
    """What the traces of the cases that got worse show, beyond their failed checks."""

    cause: Origin
    summary: str
    trials: int
    """The failing trials that show this cause."""
    failing_trials: int

    def __str__(self) -> str:
        share = f"{self.trials} of {count(self.failing_trials, 'failing trial')}"
        return f"In {share}, {self.summary}."


class _Shown(NamedTuple):
    origin: Origin
    summary: str


def diagnoses(
    pair: Pair, comparison: Comparison, worse: Collection[str]
) -> tuple[Diagnosis | None, dict[str, Diagnosis | None]]:
    """The skill's diagnosis, and that of each case that got worse, by case id."""
    trace_of, lane = pair.session.context.store.trials.trace, pair.candidate
    name = lane.arm.snapshot.name if lane.arm.snapshot else lane.arm.asset
    by_case: dict[str, Counter[_Shown | None]] = {}
    for case in (case for case in lane.cases if case.id in worse):
        shown = by_case[case.id] = Counter()
        # Where a check always fails, the baseline's best trials stand in for passing ones.
        best = max(map(_merit, comparison.trials[0][case.id]))
        good = [trace_of(r.trial) for r in comparison.trials[0][case.id] if _merit(r) == best]
        for result in (r for r in comparison.trials[-1][case.id] if r.graded and _merit(r) < best):
            trace = trace_of(result.trial)
            if not case.should_trigger:
                shown[_Shown("not_triggered", "it was triggered when it should not be")] += 1
            elif lane.requests[case.id].mode == "offered" and _is_missed(name, trace):
                shown[_usual("not_triggered")] += 1
            else:
                ending = _ending(case, result, trace, good)
                shown[ending or _in_the_work(case, result, trace, good)] += 1
    overall = _commonest(sum(by_case.values(), Counter()))
    return overall, {case: _commonest(shown) for case, shown in by_case.items()}


def _merit(result: Result) -> float:
    """A pass ranks above every share of the checks, and an ungraded trial below."""
    return -1 if result.graded is None else 2 if result.passed else result.graded.share


def _is_missed(name: str, trace: Trace) -> bool:
    return trace.refusal is None and was_passed_over(name, trace)


def _usual(origin: Origin) -> _Shown:
    return _Shown(origin, _SUMMARIES[origin])


def _commonest(shown: Counter[_Shown | None]) -> Diagnosis | None:
    for found, trials in shown.most_common(1):
        if found:
            cause, summary = found
            return Diagnosis(
                cause=cause, summary=summary, trials=trials, failing_trials=shown.total()
            )
    return None


def _ending(case: Case, result: Result, trace: Trace, good: Sequence[Trace]) -> _Shown | None:
    """The cause of the failure, if the trial gave no answer to judge."""
    if trace.refusal is not None:
        return _usual("refused")
    if was_cut_short(case, trace):
        return _usual("token_limit")
    if result.asked:
        return _usual("asked")
    size, shortest = len(trace.output.strip()), min(len(each.output) for each in good)
    is_curt = len(trace.output.split()) <= _FEW_WORDS and 5 * size <= shortest
    return _usual("empty") if not trace.files and (size == 0 or is_curt) else None


def _in_the_work(case: Case, result: Result, trace: Trace, good: Sequence[Trace]) -> _Shown | None:
    steps, good_steps = _steps(trace), list(map(_steps, good))
    if trace.tool_calls is not None and (skipped := set.intersection(*good_steps) - steps):
        tools = ", ".join(sorted(skipped))
        return _Shown("tool_or_format", f"it did not call {tools}, as every passing trial did")
    failed = misses(case, result, trace)
    natures = {miss.nature for miss in failed}
    if "tool" in natures:
        return _Shown("tool_or_format", "its tool calls were not those that the case expects")
    if "format" in natures:
        return _Shown("tool_or_format", "the output was not in the expected format")
    return None


def _steps(trace: Trace) -> set[str]:
    """The tools that did the work. Loading the skill is no part of it."""
    return {
        usual_tool_name(call.name) for call in trace.tool_calls or () if not loads_a_skill(call)
    }
