"""`shadow report`: each latest shadow verdict, against the live model and against people."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from attrs import frozen

from skillgauge.files.times import instant, utc
from skillgauge.history.adoption import ADVISORY
from skillgauge.kernel import Block, Episode, InputError, Report, Table, Text, Tone, count
from skillgauge.kernel.episodes import ShadowVerdict
from skillgauge.production.shadow.acceptance import FixtureReplay, replay_fixture
from skillgauge.production.shadow.labels import model_result, standing_label
from skillgauge.stats.agreement import Agreement
from skillgauge.store import Store

_MOST_ROWS = 30
_WORDS = {True: "yes", False: "no", None: "-"}


@frozen(kw_only=True)
class Compared:
    episode: str
    scan_id: str
    subject: str
    version: str
    decided_at: str
    eligible: bool | None
    probability: float | None
    uncertain: bool | None
    reason: str | None
    error: str | None
    model_relevant: bool | None
    model_score: float | None
    human_relevant: bool | None


@frozen(kw_only=True)
class ShadowSummary:
    """The summary of one version of one subject.

    Summaries are never pooled, since each answers a different question.
    """

    subject: str
    version: str
    total: int
    errors: int
    uncertain: int
    model: Agreement
    human: Agreement


@frozen(kw_only=True)
class ShadowReport(Report):
    command = "shadow report"
    since: str | None
    scan_id: str | None
    summaries: tuple[ShadowSummary, ...]
    fixture_replay: FixtureReplay
    verdicts: tuple[Compared, ...]

    def blocks(self) -> Iterator[Block]:
        scope = f"since {self.since}" if self.since else f"for scan {self.scan_id}"
        if self.verdicts:
            yield Text(f"{count(len(self.verdicts), 'latest shadow verdict')} {scope}.")
            yield from self._tables()
            yield ADVISORY
        else:
            yield Text(
                f"There is no shadow data {scope}. `skillgauge shadow run` and "
                "`skillgauge history import` record it."
            )
        replay = self.fixture_replay
        matched = f"{replay.checked - len(replay.failures)}/{replay.checked}"
        tone: Tone = "muted" if replay.passed else "bad"
        yield Text(f"Acceptance fixture: {matched} decisions as expected.", tone)

    def _tables(self) -> Iterator[Block]:
        yield Table(
            ("subject", "verdicts", "errors", "agrees with the model", "agrees with people"),
            [
                (
                    f"{each.subject} {each.version[:12]}".strip(),
                    *map("{:,}".format, (each.total, each.errors)),
                    *map(str, (each.model, each.human)),
                )
                for each in self.summaries
            ],
        )
        shown = heapq.nsmallest(_MOST_ROWS, reversed(self.verdicts), key=_urgency)
        yield Table(
            ("episode", "subject", "shadow", "model", "person", "reason"),
            [
                (
                    *(each.episode, each.subject, _shadow_cell(each)),
                    *(_WORDS[each.model_relevant], _WORDS[each.human_relevant]),
                    each.error or each.reason or "",
                )
                for each in shown
            ],
        )
        if more := len(self.verdicts) - len(shown):
            yield Text(f"Disagreements come first. --json has the other {more:,}.", "muted")


def shadow_report(
    store: Store, *, since: str | datetime | None, scan_id: str | None
) -> ShadowReport:
    if (since is None) == (scan_id is None):
        raise InputError("Give exactly one of --since and --scan-id.")
    start = None if since is None else instant(since, "--since")
    with store.ledger.reading():
        verdicts = tuple(
            _compared(store, episode, verdict)
            for verdict in store.shadows.latest(start, scan_id)
            if (episode := store.episodes.get(verdict.episode))
        )
    by_version = defaultdict(list)
    for each in verdicts:
        by_version[each.subject, each.version].append(each)
    replay = replay_fixture()
    return ShadowReport(
        since=None if start is None else utc(start),
        scan_id=scan_id,
        summaries=tuple(_summary(by_version[key]) for key in sorted(by_version)),
        fixture_replay=replay,
        verdicts=verdicts,
        warnings=tuple(f"The decision mapping has drifted on {each}." for each in replay.failures),
    )


def _compared(store: Store, episode: Episode, verdict: ShadowVerdict) -> Compared:
    label = standing_label(store, episode, verdict)
    return Compared(
        episode=episode.id,
        scan_id=episode.conversation,
        subject=verdict.subject,
        version=verdict.version,
        decided_at=utc(verdict.decided_at),
        eligible=verdict.eligible,
        probability=verdict.probability,
        uncertain=verdict.uncertain,
        reason=verdict.reason,
        error=verdict.error,
        model_relevant=model_result(episode, verdict.subject),
        model_score=episode.extra.get("score"),
        human_relevant=label.relevant if label else None,
    )


def _summary(verdicts: Sequence[Compared]) -> ShadowSummary:
    return ShadowSummary(
        subject=verdicts[0].subject,
        version=verdicts[0].version,
        total=len(verdicts),
        errors=sum(each.eligible is None for each in verdicts),
        uncertain=sum(bool(each.uncertain) for each in verdicts),
        model=Agreement.of((each.eligible, each.model_relevant) for each in verdicts),
        human=Agreement.of((each.eligible, each.human_relevant) for each in verdicts),
    )


def _urgency(verdict: Compared) -> tuple[bool, bool, bool]:
    """Sorts first what a person contradicts, then what the model does, then errors."""
    return (
        {verdict.eligible, verdict.human_relevant} != {True, False},
        {verdict.eligible, verdict.model_relevant} != {True, False},
        verdict.eligible is not None,
    )


def _shadow_cell(verdict: Compared) -> Text:
    if verdict.eligible is None:
        return Text("error", "warning")
    probability = "" if verdict.probability is None else f" {verdict.probability:.2f}"
    return Text(
        _WORDS[verdict.eligible] + probability + (", uncertain" if verdict.uncertain else "")
    )
