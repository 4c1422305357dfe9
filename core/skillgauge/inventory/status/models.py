"""`model bump` and `model check`: has a host's model changed, and what must be audited again?"""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from attrs import evolve, frozen

from skillgauge.discovery.installed import InstalledAsset, Survey, survey_hosts
from skillgauge.findings.rows import StandingRow, row_of, what_broke
from skillgauge.history.host_models import ModelState, model_state
from skillgauge.history.transcripts import catch_up
from skillgauge.inventory.scan import NOTHING_INSTALLED
from skillgauge.inventory.status.stored_results import Archive, StoredEvidence
from skillgauge.kernel import (
    Block,
    Heading,
    InputError,
    Item,
    Kernel,
    Outcome,
    Report,
    Table,
    Text,
    Tone,
    count,
)
from skillgauge.replay.options import Context
from skillgauge.study.standings_today import StandingsToday

State = Literal["changed", "unaudited", "unknown", "stamped", "same"]
_Skills = list[tuple[InstalledAsset, StoredEvidence]]

_MEANINGS: dict[State, tuple[str, Tone]] = {
    "changed": ("changed, and nobody announced it", "bad"),
    "unaudited": ("announced, but not yet audited", "warning"),
    "unknown": ("unknown: name it with `model bump`", "muted"),
    "stamped": ("stamped now", "good"),
    "same": ("as stamped", "good"),
}


@frozen(kw_only=True)
class HostModel:
    name: str
    state: State
    model: str | None
    previous: str | None
    served: str | None
    """The model that answered last, by the host's transcripts."""
    origin: str | None
    """The file or variable from which the host's setting was read."""
    note: str | None
    error: str | None
    audit_again: tuple[str, ...]
    next_command: str | None


@frozen(kw_only=True)
class SkillOnHost(StandingRow):
    host: str


@frozen(kw_only=True)
class ModelReport(Report):
    command = "model"
    hosts: tuple[HostModel, ...]
    assets: tuple[SkillOnHost, ...] = ()
    """How each skill that a host loads stands. `model bump` lists none."""

    @property
    def outcome(self) -> Outcome:
        states = {host.state for host in self.hosts}
        if states & {"changed", "unaudited"} or any(each.is_finding for each in self.assets):
            return "finding"
        blind = states <= {"unknown"} or any(host.error for host in self.hosts)
        return "unmeasured" if blind else "ok"

    def items(self) -> Iterator[Item]:
        for host in self.hosts:
            meaning = host.error or _MEANINGS[host.state][0]
            if host.state in ("changed", "unaudited"):
                yield Item(host.name, "finding", meaning, "\n".join(host.audit_again))
            elif host.error:
                yield Item(host.name, "unmeasured", meaning)
            else:
                yield Item(host.name, "skipped" if host.state == "unknown" else "ok", meaning)
        yield from (a.item(f"{a.host}/{a.name}") for a in self.assets if a.is_finding)

    def blocks(self) -> Iterator[Block]:
        yield from what_broke(self.assets)
        if not self.hosts:
            yield Text(NOTHING_INSTALLED)
        yield Table(
            ("host", "model", "last served", "before", "state"),
            [
                (
                    h.name,
                    h.model or "the host's choice",
                    h.served or "-",
                    h.previous or "-",
                    Text(*_MEANINGS[h.state]),
                )
                for h in self.hosts
            ],
        )
        for host in self.hosts:
            if host.error:
                yield Text(f"{host.name}: {host.error}.", "bad")
            if host.audit_again:
                yield Heading(
                    f"{host.name}: {count(len(host.audit_again), 'skill')} to audit again"
                )
                yield Text(", ".join(host.audit_again))
                yield Text(f"Next: {host.next_command}")
            if host.state == "changed":
                yield Text(f"To accept the change: skillgauge model bump --host {host.name}")


def check_models(context: Context, host: str | None, root: Path | None) -> ModelReport:
    warnings = catch_up(context, host, root).warnings
    hosts, stamps = [], context.store.stamps
    assets: list[SkillOnHost] = []
    for survey in survey_hosts(context, host, root, is_routine=True):
        state = model_state(context.store, survey.host)
        # A scheduled check needs no set-up: the first stamps what later ones compare with.
        if is_first := not state.stamps and not state.error:
            stamps.add(survey.host.name, state.current, state.configured, None)
        elif state.has_caught_up:
            # Otherwise a move back to the old setting would look like no change.
            stamps.add(survey.host.name, state.current, state.configured, state.stamps[0].note)
        skills = _evidence(context, survey)
        hosts.append(_describe(context, survey, skills, just_stamped=is_first))
        assets += (_row(asset, evidence) for asset, evidence in skills)
    return ModelReport(hosts=tuple(hosts), assets=tuple(assets), warnings=warnings)


def bump_model(
    context: Context, model: str | None, host: str | None, root: Path | None, note: str | None
) -> ModelReport:
    catch_up(context, host, root)
    surveys = survey_hosts(context, host, root)
    model = (model or "").strip() or None
    if model and len(surveys) != 1:
        names = ", ".join(survey.host.name for survey in surveys) or "none is present"
        raise InputError(f"Say which host runs {model}: add --host NAME ({names}).")
    states = [model_state(context.store, survey.host) for survey in surveys]
    if errors := [state.error for state in states if state.error]:
        raise InputError(f"{errors[0]}.")
    if not model and not any(state.configured or state.is_unannounced for state in states):
        raise InputError("No settings name a model. Name it: skillgauge model bump MODEL --host H.")
    hosts, stamps = [], context.store.stamps
    for survey, state in zip(surveys, states, strict=True):
        if model or state.configured or state.is_unannounced:
            stamps.add(survey.host.name, model or state.current, state.configured, note)
            hosts.append(_describe(context, survey, _evidence(context, survey), just_stamped=True))
    return ModelReport(hosts=tuple(hosts))


def _audit_command(kernel: Kernel, survey: Survey, model: ModelState) -> str:
    """What is unknown is written in capitals."""
    runner = survey.host.name if survey.host.name in kernel.runners else "RUNNER"
    old, new = f"{runner}:{model.previous or 'OLD_MODEL'}", f"{runner}:{model.exact or 'MODEL'}"
    where = [str(survey.host.root)] if survey.host.root else []
    return shlex.join(["skillgauge", "audit", *where, "--baseline", old, "--model", new])


def _evidence(context: Context, survey: Survey) -> _Skills:
    """What is known of each skill that the host loads, and that is not retired."""
    model, archive = model_state(context.store, survey.host), Archive(context.store)
    today = StandingsToday(context)
    retired = {name for name, mark in context.store.marks.all().items() if mark.retired}
    return [
        (found.asset, archive.evidence(skill.identity, today.of(skill), model))
        for found, skill in zip(survey.found, today.on_host(survey, model), strict=True)
        if found.asset.kind == "skill" and found.asset.loaded and found.asset.name not in retired
    ]


def _row(asset: InstalledAsset, evidence: StoredEvidence) -> SkillOnHost:
    place = {"name": asset.name, "path": asset.path, "host": asset.host}
    row = row_of(SkillOnHost, evidence.standing, **place)
    if recorded := evidence.recorded:
        return evolve(row, verdict=recorded.verdict, reason=f"it passes {recorded.measured}")
    return row


def _describe(
    context: Context, survey: Survey, skills: _Skills, *, just_stamped: bool
) -> HostModel:
    model = model_state(context.store, survey.host)
    unmeasured = {
        asset.name: each
        for asset, each in skills
        if not (each.measured and each.measured.rate is not None) or each.verdict == "inconclusive"
    }
    state: State = "stamped" if just_stamped else "same"
    if model.is_unannounced:
        state, again = "changed", list(unmeasured)
    else:
        # Once it is announced, only a skill that was measured is waited for.
        again = [
            name
            for name, each in unmeasured.items()
            if each.is_outdated or (model.changed_at and each.verdict == "inconclusive")
        ]
        if again and not just_stamped:
            state = "unaudited"
        elif model.error or not (model.current or (just_stamped and model.previous)):
            state = "unknown"
    return HostModel(
        name=survey.host.name,
        state=state,
        model=model.current,
        previous=model.previous,
        served=model.served[0].model if model.served else None,
        origin=model.setting.origin if model.setting else None,
        note=model.stamps[0].note if model.stamps else None,
        error=model.error,
        audit_again=tuple(again),
        next_command=_audit_command(context.kernel, survey, model) if again else None,
    )
