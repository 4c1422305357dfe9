"""`show`: a case's stored trials in full."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from attrs import evolve, field, frozen

from skillgauge.files.masking import stand_ins
from skillgauge.files.times import timestamp
from skillgauge.files.trees import overlaid, put
from skillgauge.kernel import (
    Block,
    Case,
    Excerpt,
    Heading,
    InputError,
    Message,
    Report,
    Score,
    Table,
    Target,
    Text,
    Tone,
    Trace,
    Ungraded,
    count,
)
from skillgauge.replay.options import Context
from skillgauge.study import Stored, TrialRecord
from skillgauge.study.asset_paths import find_assets
from skillgauge.study.subjects import suite_of


@frozen(kw_only=True)
class ShownTrial:
    id: int
    target: str
    """The runner and the model that was served; after an error, the one asked for."""
    fingerprint: str | None
    """None in an arm without the skill."""
    ended_at: str
    passed: bool | None
    error: str | None = None
    scores: tuple[Score, ...] = ()
    ungraded: tuple[Ungraded, ...] = ()
    messages: tuple[Message, ...] = ()
    files: tuple[str, ...] = ()
    """The files that the trial created or changed."""
    choice_only: bool = False
    """Whether it tested only if the skill is chosen, and stopped there."""
    masked: bool = False
    """Whether secrets in the trial were replaced before it was stored."""
    labels: Mapping[str, str] = field(factory=dict)
    """By its dimension, the line of the skill that each instruction quotes."""

    @property
    def result(self) -> Text:
        if self.passed is None:
            return Text("error" if self.error else "ungraded", "warning")
        tone: Tone = "good" if self.passed else "bad"
        if self.choice_only:
            return Text("right choice" if self.passed else "wrong choice", tone)
        return Text("passed" if self.passed else "failed", tone)


@frozen(kw_only=True)
class ShowReport(Report):
    command = "show"
    name: str
    case: str
    trials: tuple[ShownTrial, ...]
    restored: str | None = None
    """The folder that now holds the last trial's workspace."""

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"{self.name}, case {self.case}: {count(len(self.trials), 'trial')}")
        rows = [
            (str(t.id), t.target, (t.fingerprint or "no skill")[:8], t.ended_at, t.result)
            for t in self.trials
        ]
        yield Table(("trial", "target", "version", "ended", "result"), rows)
        if self.restored:
            yield Text(f"The workspace of trial {self.trials[-1].id} is now in {self.restored}.")
            return
        # A hundred repeats would bury the few that differ.
        latest = {(t.target, t.fingerprint, t.result.text): t for t in self.trials}
        for trial in sorted(latest.values(), key=lambda trial: trial.id):
            yield from _in_full(trial)
        if len(latest) < len(self.trials):
            yield Text("That is the last of each result. --trial ID shows another.", "muted")


def _in_full(trial: ShownTrial) -> Iterator[Block]:
    yield Heading(f"Trial {trial.id} on {trial.target}: {trial.result.text}")
    if trial.error:
        yield Text(trial.error, "warning")
    yield from (Excerpt(who, text, whole=True) for who, text in steps_of(trial.messages))
    if trial.masked:
        yield Text("Its secrets are masked: a password shown here may be a made-up one.", "muted")
    if trial.files:
        yield Text(f"Files written: {', '.join(trial.files)}")
    results = [
        (Text("pass", "good") if s.passed else Text("fail", "bad"), s.dimension, s.detail)
        for s in trial.scores
    ]
    results += [(Text("ungraded", "warning"), u.dimension, u.reason) for u in trial.ungraded]
    rows = [(result, trial.labels.get(check, check), why) for result, check, why in results]
    yield Table(("result", "check", "detail"), rows)


def steps_of(messages: Sequence[Message]) -> Iterator[tuple[str, str]]:
    """Who, and what they said or which tool they called with what."""
    for message in messages:
        speaker = f"{'subagent: ' if message.subagent else ''}{message.role}"
        if message.role == "tool":
            speaker = f"{'error from' if message.failed else 'result of'} {message.tool}"
        if message.text or not message.tool_calls:
            yield speaker, message.text or "(empty)"
        for call in message.tool_calls:
            given = (f"{key}: {_plain(value)}" for key, value in call.input.items())
            yield f"{speaker} calls {call.name}", "\n".join(given)


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


async def show(
    context: Context,
    skill: str,
    case_id: str,
    *,
    model: Target | None,
    trial: int | None,
    restore: Path | None,
) -> ShowReport:
    stored = Stored(context)
    name, case, trials = _find(context, stored, skill, case_id)
    trials = [t for t in trials if trial in (None, t.id)]
    named = model and f"{model.runner}:{model.model}{model.variant}"
    trials = [t for t in trials if named in (None, t.asked, t.target)]
    if not trials:
        raise InputError(
            f"No such trial of case {case_id!r} of {name} is stored. `skillgauge run` takes some."
        )
    shown = [await shown_trial(stored, each, case) for each in trials]
    if restore:
        shown = [each for each in shown if not each.error][-1:]
        _restore(case, stored.trace(shown[0].id) if shown else None, restore)
    return ShowReport(
        name=name, case=case_id, trials=tuple(shown), restored=str(restore) if restore else None
    )


def _find(
    context: Context, stored: Stored, skill: str, case_id: str
) -> tuple[str, Case, list[TrialRecord]]:
    """Find a case and its trials, in the suite on disk or else the latest that a study used."""
    name = skill
    suites: list[Sequence[Case]] = []
    if os.path.lexists(skill) or not stored.studies(skill):
        asset, *others = find_assets(context, [Path(skill)])
        if others:
            raise InputError(f"{skill} holds {len(others) + 1} skills. Name one.")
        name, suites = asset.name, [suite_of(context, asset)]
    used = [*map(stored.cases, {study.suite: study for study in stored.studies(name)}.values())]
    # The judges' stored answers are about the instructions as they were then.
    told = {c.id: c.instructions for suite in reversed(used) for c in suite if c.instructions}
    suites = [[evolve(c, instructions=told.get(c.id, ())) for c in own] for own in suites]
    suites += used
    for suite in suites:
        for case in (case for case in suite if case.id == case_id):
            if trials := stored.trials(name, suite, case_id):
                return name, case, trials
    known = dict.fromkeys(case.id for suite in suites for case in suite)
    if case_id in known:
        raise InputError(f"No trial of case {case_id!r} is stored. `skillgauge run` takes some.")
    raise InputError(f"{name} has no case {case_id!r}. Its cases are: {', '.join(known)}.")


async def shown_trial(stored: Stored, trial: TrialRecord, case: Case) -> ShownTrial:
    shown = ShownTrial(
        id=trial.id,
        target=trial.target,
        fingerprint=trial.fingerprint,
        ended_at=timestamp(trial.ended_at),
        passed=None,
        error=trial.error,
        choice_only=trial.choice_only,
    )
    if trial.error:
        return evolve(shown, messages=stored.messages_before_error(trial.id))
    trace, grade = stored.trace(trial.id), await stored.grade(trial, case)
    return evolve(
        shown,
        passed=grade.passed if grade.complete else None,
        scores=grade.scores,
        ungraded=grade.ungraded,
        labels={each.check: each.label for each in case.instructions},
        messages=messages_of(case.prompt, trace),
        files=tuple(file.path for file in trace.files or ()),
        masked=bool(stand_ins(trace)),
    )


def messages_of(prompt: str, trace: Trace) -> tuple[Message, ...]:
    """Where the runner kept no conversation, what the trace tells of it."""
    calls = (Message("assistant", tool_calls=(call,)) for call in trace.tool_calls or ())
    return trace.messages or (
        Message("user", prompt),
        *calls,
        Message("assistant", trace.output),
    )


def _restore(case: Case, trace: Trace | None, folder: Path) -> None:
    if trace is None:
        raise InputError(
            "A trial that ended in an error has no workspace to restore. Choose another trial."
        )
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Name a new one.")
    folder.mkdir(parents=True, exist_ok=True)
    if trace.workspace is None:
        put(overlaid(case.files, trace.files or ()), folder)
    else:
        put(trace.workspace, folder)
