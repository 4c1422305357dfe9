"""What is wrong with the plugins, the settings or the judges, said before a study spends."""

from collections.abc import Iterator

from skillgauge.kernel.manager import Kernel
from skillgauge.replay.session import Session
from skillgauge.settings import Settings

_LEAST_DISAGREEMENTS, _GOOD_AGREEMENT = 3, 4
"""A judge should agree four times for each time that it does not."""


def warn_of_setup(session: Session) -> None:
    context = session.context
    for warning in _setup_warnings(context.kernel, context.settings):
        session.warn(warning)
    agreement = context.store.rulings.agreement() if session.judges else {}
    for judge in map(str, session.judges):
        agreed, differed = agreement.get(judge, (0, 0))
        if differed >= _LEAST_DISAGREEMENTS and agreed < _GOOD_AGREEMENT * differed:
            session.warn(
                f"The judge {judge} agreed with people on only {agreed} of "
                f"{agreed + differed} grades. Reword the criteria, or use another."
            )


def _setup_warnings(kernel: Kernel, settings: Settings) -> Iterator[str]:
    for plugin in kernel.plugins:
        # A grader that is silently missing would turn failures into passes.
        if plugin.error:
            yield f"The plugin {plugin.name!r} is broken: {plugin.error}"
    for name in settings.runners.keys() - kernel.runners.keys():
        yield (
            f"[runners.{name}] in skillgauge.toml is ignored: that runner is unknown. "
            f"The runners are {', '.join(sorted(kernel.runners))}."
        )
    for name in settings.plugin_tables.keys() - kernel.settings_tables.keys():
        yield f"[plugins.{name}] in skillgauge.toml is ignored: no plugin has such settings."
