"""What `check` decides for the user: the model, the judge and the sandbox."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from skillgauge import ReplayOptions
from skillgauge.check.changes import Changes
from skillgauge.check.model_choice import choose_model
from skillgauge.check.selection import has_failed
from skillgauge.findings.records import Standing
from skillgauge.kernel import Target
from skillgauge.store.fact_records import Fact
from skillgauge.study import Session, Subject, load_subjects, recent_uses
from skillgauge.study.inheriting import is_available, why_no_sandbox
from skillgauge.study.standings import Standings
from skillgauge.study.workbench import as_paths

if TYPE_CHECKING:
    from skillgauge.check.commands import CheckRequest

RECENT_DAYS = 90


@frozen(kw_only=True)
class Choices:
    model: Target
    options: ReplayOptions
    said: tuple[str, ...]
    """What was chosen, and why."""
    uses: Mapping[str, int]


def choose(
    session: Session, request: "CheckRequest", options: ReplayOptions, changes: Changes | None
) -> Choices:
    uses = recent_uses(session, RECENT_DAYS) or {}
    only = changes.by_folder if changes else None
    paths = as_paths(request.paths)
    subjects = load_subjects(session, paths, None, only=only, against=request.against)
    standings = list(map(Standings(session.context.store).of_subject, subjects))
    checks = changes.last_checks if changes else [each.last_check for each in standings]
    earlier = sorted(filter(None, checks), key=lambda each: -each.at)
    failed = _last_failure(session, subjects, standings) if request.failed else None
    if request.model:
        model, why = session.target(request.model), ""
    elif failed:
        model, why = session.target(failed.asked), "where the findings are"
    else:
        model, why = choose_model(session, earlier)
    said = [f"Checking on {model}, {why}."] if why else []

    baselines = [Target.parse(each.asked) for each in earlier if not each.reason]
    references = {Target.parse(each.reference.asked) for each in standings if each.reference}
    baselines += (each for each in references if is_available(session, each))
    targets = [model, *([session.target(request.baseline)] if request.baseline else baselines)]
    if not options.judges:
        # The same one as before, since with another every stored trial is judged again.
        judges = next((each.judges for each in earlier if each.judges), failed and failed.judges)
        options = evolve(options, judges=judges or str(targets[-1] if request.baseline else model))
        said.append(f"Checks written in prose are graded by {' and '.join(options.judges)}.")
    if options.mode is None and all("loaded" in session.connection(t).modes for t in targets):
        options = evolve(options, mode="loaded")  # Whether it is chosen is measured apart.
    if request.sandbox_if_any and not (options.sandbox or options.unconfined):
        obstacle = why_no_sandbox(session, targets)
        options = evolve(options, sandbox=obstacle is None)
        said.append(f"Trials have no shell: {obstacle}" if obstacle else "Trials run in a sandbox.")
    return Choices(model=model, options=options, said=tuple(said), uses=uses)


def _last_failure(
    session: Session, subjects: Sequence[Subject], standings: Sequence[Standing]
) -> Fact | None:
    """The newest study on a model that has findings. It need not be the host's model."""
    store = session.context.store
    facts = (
        fact
        for subject, standing in zip(subjects, standings, strict=True)
        if has_failed(store, subject, standing)
        for fact in Standings(store).facts(subject.identity)
        if fact.target == standing.target
    )
    return max(facts, key=lambda fact: fact.at, default=None)
