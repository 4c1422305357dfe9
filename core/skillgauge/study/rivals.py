"""The other skills that a model is offered beside the one under test."""

from skillgauge.discovery.installed import installed_skills
from skillgauge.discovery.snapshots import take_snapshot
from skillgauge.kernel.assets import Snapshot
from skillgauge.kernel.targets import Target
from skillgauge.replay.session import Session


def installed_rivals(session: Session, model: Target) -> list[Snapshot]:
    """What the target's own host would list, or every host if the target is a bare model."""
    context = session.context
    host = model.runner if model.runner in context.kernel.host_adapters else None
    rivals: dict[str, Snapshot] = {}
    for asset in installed_skills(context, host):
        if asset.name not in rivals and not asset.manifest.manual:
            rivals[asset.name] = take_snapshot(asset, context.store)
    return list(rivals.values())
