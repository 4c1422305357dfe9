"""`fingerprint`: an asset's hash, and which of its files count."""

from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from skillgauge.discovery.assets import Asset, read_asset
from skillgauge.discovery.fingerprint import counts
from skillgauge.discovery.hosts import manifest_names
from skillgauge.discovery.search import search
from skillgauge.inventory.scan import problem_lines
from skillgauge.kernel import (
    AssetKind,
    Block,
    Heading,
    InputError,
    Kernel,
    Location,
    Problem,
    Report,
    Text,
)


@frozen(kw_only=True)
class FingerprintedAsset:
    name: str
    kind: AssetKind
    path: str
    fingerprint: str
    files: tuple[str, ...]
    ignored: tuple[str, ...]
    """A folder that is left out whole ends in a slash."""
    problems: tuple[Problem, ...]


@frozen(kw_only=True)
class FingerprintReport(Report):
    command = "fingerprint"
    assets: tuple[FingerprintedAsset, ...]

    def blocks(self) -> Iterator[Block]:
        for asset in self.assets:
            yield Heading(f"{asset.name}  {asset.fingerprint}")
            yield Text("\n".join(f"counts   {name}" for name in asset.files))
            if asset.ignored:
                yield Text("\n".join(f"ignored  {name}" for name in asset.ignored), "muted")
            yield from problem_lines("", asset.problems)


def show_fingerprints(kernel: Kernel, path: Path) -> FingerprintReport:
    filenames = manifest_names(kernel)
    if path.suffix == ".md" and path.name not in filenames and path.is_file():
        locations = [Location(manifest=path, folder=path, source=str(path.parent))]
    else:
        locations = list(search(path, filenames))
    if not locations:
        raise InputError(
            f"There is no skill or plugin under {path.absolute()}. Name a folder that holds one."
        )
    assets, failures = [], []
    for location in locations:
        try:
            assets.append(_describe(read_asset(location, kernel.manifest_readers)))
        except InputError as error:
            failures.append(str(error))
    if not assets:
        raise InputError("\n".join(failures))
    return FingerprintReport(assets=tuple(assets), warnings=tuple(failures))


def _describe(asset: Asset) -> FingerprintedAsset:
    ignored = [entry.name for entry in asset.entries if not counts(entry)]
    return FingerprintedAsset(
        name=asset.name,
        kind=asset.manifest.kind,
        path=str(asset.location.folder),
        fingerprint=asset.fingerprint,
        files=tuple(entry.name for entry in asset.entries if counts(entry)),
        ignored=tuple(sorted([*ignored, *asset.skipped_folders])),
        problems=asset.file_problems,
    )
