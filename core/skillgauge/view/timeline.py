"""One skill over time: models, hosts and edits, against its trials and its real use."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from attrs import astuple, define, field

from skillgauge.files.times import instant
from skillgauge.findings.records import Finding, Standing
from skillgauge.history.skill_uses import SkillUse
from skillgauge.view.results import Result


class Usage(NamedTuple):
    """The real uses of one text of the skill, on one model."""

    uses: Sequence[SkillUse]

    @property
    def target(self) -> str:
        return f"{self.uses[0].host}:{self.uses[0].model or 'unknown model'}"

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.host_version for each in self.uses if each.host_version))

    @property
    def tokens(self) -> float | None:
        known = [sum(astuple(each.usage)) for each in self.uses if each.usage]
        return median(known) if known else None

    @property
    def corrected(self) -> int:
        return sum(each.reaction == "corrected" for each in self.uses)

    @property
    def with_errors(self) -> int:
        return sum(bool(each.tool_errors) for each in self.uses)


@define(kw_only=True)
class Moment:
    at: float
    target: str
    hosts: tuple[str, ...]
    result: Result | None = None
    choice: Result | None = None
    """The test of whether it is chosen, on the same version and model."""
    usage: Usage | None = None
    is_new_model: bool = False
    is_new_host: bool = False
    edit: tuple[str, str] | None = None
    """The versions before and after, if its trials are the first since an edit."""
    is_new_text: bool = False
    """Whether its real uses loaded another text than those before."""
    opened: list[Finding] = field(factory=list)
    closed: list[Finding] = field(factory=list)

    @property
    def measured(self) -> Result | None:
        return self.result or self.choice


def timeline(
    results: Sequence[Result], usages: Sequence[Usage], standing: Standing
) -> list[Moment]:
    """The moments, newest first."""
    moments = _of_trials(results)
    for usage in usages:
        _add_usage(moments, usage)
    moments.sort(key=lambda each: each.at)
    _note_changes(moments)
    every = (*standing.findings, *standing.model_findings, *standing.elsewhere, *standing.closed)
    for finding in every:
        if moment := _during(moments, finding.target, finding.since):
            moment.opened.append(finding)
        if finding.closed_at and (moment := _during(moments, finding.target, finding.closed_at)):
            moment.closed.append(finding)
    return moments[::-1]


def _of_trials(results: Sequence[Result]) -> list[Moment]:
    moments = [
        Moment(at=each.at, target=each.side.target, hosts=each.side.hosts, result=each)
        for each in results
        if not each.is_of_choice
    ]
    for each in (each for each in results if each.is_of_choice):
        side = each.side
        alike = (
            moment
            for moment in moments
            if moment.result and not moment.choice and moment.target == side.target
            if moment.result.side.version == side.version
        )
        if moment := min(alike, key=lambda m: abs(m.at - each.at), default=None):
            moment.choice = each
        else:
            moments.append(Moment(at=each.at, target=side.target, hosts=side.hosts, choice=each))
    return moments


def _add_usage(moments: list[Moment], usage: Usage) -> None:
    """Real use goes beside the trials of its model, unless an edit may lie between them."""
    first, last = usage.uses[0].started_at, usage.uses[-1].started_at
    tried = [each for each in moments if each.measured]
    on_it = [each for each in tried if each.target == usage.target and not each.usage]
    near = min(on_it, key=lambda each: max(first - each.at, each.at - last, 0), default=None)
    if near and near.measured:
        version = near.measured.side.version
        others = [m.at for m in tried if m.measured and m.measured.side.version != version]
        # An edit lies somewhere between the trials of two versions.
        own = [m.at for m in tried if m.measured and m.measured.side.version == version]
        is_after_edit = all(at > last for at in others) or first >= min(own)
        is_before_edit = all(at < near.at for at in others) or last <= max(own)
        if is_after_edit and is_before_edit:
            near.usage = usage
            return
    moments.append(Moment(at=first, target=usage.target, hosts=usage.hosts, usage=usage))


def _note_changes(moments: Sequence[Moment]) -> None:
    version = text = ""
    hosts: dict[str, str] = {}
    for before, moment in zip([None, *moments], moments, strict=False):
        moment.is_new_model = before is not None and before.target != moment.target
        if moment.hosts:
            runner = moment.target.partition(":")[0]
            moment.is_new_host = hosts.get(runner, moment.hosts[-1]) != moment.hosts[-1]
            hosts[runner] = moment.hosts[-1]
        if moment.measured:
            now = moment.measured.side.version
            moment.edit, version = (version, now) if version not in ("", now) else None, now
        if moment.usage and (loaded := moment.usage.uses[0].version):
            moment.is_new_text, text = text not in ("", loaded), loaded


def _during(moments: Sequence[Moment], target: str, time: str) -> Moment | None:
    """The last trials on this target that had begun by then."""
    at = instant(time, "time") + 1  # It is rounded down.
    own = [m for m in moments if m.measured and m.target == target and m.at <= at]
    return own[-1] if own else None


def usages_of(uses: Sequence[SkillUse]) -> list[Usage]:
    """`uses` are those of one host, oldest first."""
    groups: dict[object, list[SkillUse]] = {}
    # A text that holds a command's output is new at each use.
    is_steady = 2 * len({each.version for each in uses}) <= max(len(uses), 8)
    for use in uses:
        groups.setdefault((use.model, is_steady and use.version), []).append(use)
    return [Usage(own) for own in groups.values()]
