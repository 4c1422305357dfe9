"""Finding the plugin that understands a product's records."""

from pathlib import Path

from skillgauge.kernel import Episode, InputError, Kernel
from skillgauge.kernel.evidence import KnowsRecords, Product


def record_readers(kernel: Kernel) -> dict[str, KnowsRecords]:
    return {n: each for n, each in kernel.suite_readers.items() if isinstance(each, KnowsRecords)}


class Products:
    """The open products. There is at most one: the product whose corpus the user named."""

    def __init__(self, kernel: Kernel, corpus: Path | None, dossier_root: Path | None) -> None:
        self._readers = record_readers(kernel)
        self.name: str | None = None
        self.product: Product | None = None
        self.warnings = tuple(
            f"The plugin {plugin.name!r} is broken, so any rules that it has were not applied."
            for plugin in kernel.plugins
            if plugin.error and corpus is None
        )
        if corpus is None:
            if dossier_root:
                raise InputError("--dossier-root goes with --corpus.")
            return
        for name, reader in self._readers.items():
            if product := reader.product(corpus, dossier_root):
                self.name, self.product = name, product
                return
        formats = ", ".join(self._readers) or "none"
        raise InputError(
            f"--corpus {corpus} is no corpus in a known format ({formats}). Name its folder."
        )

    def of(self, episode: Episode) -> Product | None:
        """The episode's product, or None for a plain episode.

        A product's episode is never treated as plain.
        """
        if self.name in episode.extra:
            return self.product
        for name in self._readers:
            if name in episode.extra:
                raise InputError(
                    f"Episode {episode.id!r} is a {name} record, whose rules are in its corpus. "
                    "Name that with --corpus, or choose other episodes with --host."
                )
        return None
