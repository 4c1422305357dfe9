"""What `check` compares a skill with: its reference, and the check before."""

from skillgauge.findings.records import Baseline, Standing
from skillgauge.kernel import SkillgaugeError, Target
from skillgauge.measure.audit.contrast import Reference
from skillgauge.measure.audit.versions import snapshot_of
from skillgauge.measure.targets import target_as_then
from skillgauge.study import Session, Subject


def references_of(
    session: Session, subject: Subject, standing: Standing, model: Target
) -> list[Reference]:
    """Empty if there is nothing to compare with, so that today's result is to be recorded."""
    here = (subject.snapshot.fingerprint, standing.target)
    baselines = {
        (each.version, each.target): each
        for each in (standing.previous, standing.reference)
        if each is not None
    }
    others = [each for arm, each in reversed(baselines.items()) if arm != here]
    found = [
        each for other in others if (each := _reference(session, subject, other, model, here[1]))
    ]
    if len(found) > 1:
        found = [each for each in found if _can_be_reached(session, each)] or found
    last = standing.last_check
    is_recorded = here in baselines or (not found and last and (last.version, last.target) == here)
    if is_recorded and _may_have_changed(session, standing, model):
        found.insert(0, Reference(model))
    return _with_older_host(session, subject, standing, model, found)


def _with_older_host(
    session: Session, subject: Subject, standing: Standing, model: Target, found: list[Reference]
) -> list[Reference]:
    """Add the reference as it was recorded, if the host has been updated since.

    The others are replayed on today's host, where whatever the update broke fails on both arms.
    """
    recorded, host = standing.reference, session.connection(model).info.host_version
    if not (
        recorded and host and recorded.hosts and recorded.target.startswith(f"{model.runner}:")
    ):
        return found
    if host in recorded.hosts:
        return found
    if (recorded.version, recorded.target) == (subject.snapshot.fingerprint, standing.target):
        return [found[0]._replace(hosts=recorded.hosts), *found[1:]]
    replayed = _reference(session, subject, recorded, model, standing.target)
    if replayed is None:
        return found
    return [*found, replayed._replace(baseline=replayed.baseline or model, hosts=recorded.hosts)]


def _may_have_changed(session: Session, standing: Standing, model: Target) -> bool:
    """Whether anything is, or will be, newer than the trials that were recorded on this model."""
    last, recorded = standing.last_check, standing.reference
    host = session.connection(model).info.host_version
    is_in_doubt = standing.verdict == "watch" and not standing.rests_on_lead
    return bool(
        session.options.fresh
        or (recorded and (standing.findings or is_in_doubt))
        or (recorded and host and recorded.hosts and host not in recorded.hosts)
        or (last and last.baseline == last.target and not (recorded and recorded.at > last.at))
    )


def _reference(
    session: Session, subject: Subject, baseline: Baseline, model: Target, target: str | None
) -> Reference | None:
    old = None
    if baseline.version != subject.snapshot.fingerprint:
        old = snapshot_of(session.context, subject, baseline.version, baseline.name)
    named = None if baseline.target == target else target_as_then(session, baseline, model)
    return Reference(named, old, baseline.name) if named or old else None


def _can_be_reached(session: Session, reference: Reference) -> bool:
    try:
        return reference.baseline is None or bool(session.connection(reference.baseline).info)
    except SkillgaugeError as error:  # Such as a provider for which there is no longer a key.
        session.warn(f"{reference.baseline} is not compared with: {error}")
        return False
