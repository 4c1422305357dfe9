"""`check --if-changed`: which skills need a check. It runs whenever a host starts."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import frozen

from skillgauge.check.model_choice import choose_model, learn_what_is_served
from skillgauge.findings.present import InUse
from skillgauge.findings.real_use import untried
from skillgauge.findings.records import LastCheck
from skillgauge.findings.rows import StandingRow, row_of
from skillgauge.history.transcripts import catch_up
from skillgauge.kernel import Target, count
from skillgauge.study import Session
from skillgauge.study.examination import served_target
from skillgauge.study.standings_today import Skill, StandingsToday
from skillgauge.study.workbench import as_paths

if TYPE_CHECKING:
    from skillgauge.check.commands import CheckRequest


@frozen(kw_only=True)
class Changes:
    model: Target
    by_folder: Mapping[str, str]
    """What is new in each skill that needs a check, by its real path."""
    skipped: tuple[StandingRow, ...]
    """How the skills stand that this command will not check, but for the retired ones."""
    last_checks: Sequence[LastCheck | None]

    def summary(self, folders: Iterable[os.PathLike[str]]) -> str:
        kinds = Counter(self.by_folder[os.path.realpath(each)] for each in folders)
        return "; ".join(
            f"{count(n, 'skill')} {_plural(what) if n > 1 else what}" for what, n in kinds.items()
        )


def may_send_history(session: Session) -> bool:
    """Whether the user has consented, or can be asked."""
    options = session.options
    return options.yes or (session.context.confirm is not None and not options.dry_run)


def _plural(change: str) -> str:
    return change.replace("was ", "were ", 1).replace("had its ", "had their ", 1)


async def find_changes(session: Session, request: "CheckRequest") -> Changes | None:
    """None if no skill is installed."""
    context = session.context
    catch_up(context)
    today = StandingsToday(context)
    found = today.at(as_paths(request.paths)) if request.paths else today.installed()
    skills: dict[str, Skill] = {}
    for skill in found:
        skills.setdefault(os.path.realpath(skill.identity.path), skill)
    if not skills:
        return None
    standings = {folder: today.of(skill) for folder, skill in skills.items()}
    checks = [each.last_check for each in standings.values()]
    earlier = sorted(filter(None, checks), key=lambda each: -each.at)
    asked = {each.asked for each in earlier}
    model = (
        session.target(request.model) if request.model else choose_model(session, earlier, asked)[0]
    )
    # What an alias meant when it was last used is no reason to skip a skill.
    if str(model) in asked or served_target(session, model) in {each.target for each in earlier}:
        await learn_what_is_served(session, model)
    target, connection = served_target(session, model), session.connection(model)
    # A name that no trial has answered to may be an alias. Then `status` knows as much as we do.
    is_sure_of_target = request.model or connection.served or connection.last_served

    retired = {name for name, mark in context.store.marks.all().items() if mark.retired}
    by_folder, skipped = {}, []
    may_try_leads = request.history and may_send_history(session)
    for folder, standing in standings.items():
        skill = skills[folder]
        change = _change(standing.last_check, skill, model, target)
        if not change and may_try_leads and untried(standing.real_use, target):
            change = "was worse in real use"
        if change:
            by_folder[folder] = change
        name = skill.found.asset.name if skill.found else skill.identity.name
        if name not in retired and (session.options.dry_run or not change):
            if standing.target != target and is_sure_of_target:
                standing = today.of(skill._replace(in_use=InUse(target)))
            skipped.append(row_of(StandingRow, standing, name=name, path=str(skill.identity.path)))
    return Changes(model=model, by_folder=by_folder, skipped=tuple(skipped), last_checks=checks)


def _change(last: LastCheck | None, skill: Skill, model: Target, target: str) -> str | None:
    if last is None:
        return "was never checked"
    if not last.is_current:
        return "had its cases edited" if last.version == skill.identity.version else "was edited"
    return None if last.target == target else f"was not checked on {model}"
