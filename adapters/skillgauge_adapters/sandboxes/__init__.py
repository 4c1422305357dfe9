"""The built-in sandboxes, best first. Each imports its code when it is used."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager

from skillgauge.kernel import Confinement, Sandbox, hookimpl


class Bubblewrap:
    name = "bubblewrap"
    moves_paths = True
    shares_network = True

    def confine(self, confinement: Confinement) -> AbstractAsyncContextManager[Sequence[str]]:
        from skillgauge_adapters.sandboxes.bubblewrap import confine

        return confine(confinement)


class Srt:
    name = "srt"
    moves_paths = False

    def confine(self, confinement: Confinement) -> AbstractAsyncContextManager[Sequence[str]]:
        from skillgauge_adapters.sandboxes.srt import confine

        return confine(confinement)


@hookimpl
def skillgauge_sandboxes() -> Iterable[Sandbox]:
    return [Bubblewrap(), Srt()]
