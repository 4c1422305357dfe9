"""What the files declare, against what the running host says that it registered."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from attrs import field, frozen

from skillgauge.discovery.installed import Found
from skillgauge.kernel import AssetKind, Registration

Surfaces = Mapping[str, tuple[str, ...]]
Declared = Literal["loaded", "on demand", "not loaded", "unknown", "absent"]


@frozen(kw_only=True)
class Observation:
    name: str
    host: str
    kind: AssetKind
    declared: Declared
    """The state that a scan expects of the asset."""
    registered: bool
    missing: Surfaces = field(factory=dict)
    """Declared, but not observed."""
    undeclared: Surfaces = field(factory=dict)
    errors: tuple[str, ...] = ()

    @property
    def is_faulty(self) -> bool:
        lost = self.declared == "loaded" and not self.registered
        return lost or bool(self.missing or self.errors)


def observe(
    host: str, installed: Sequence[Found], registrations: Sequence[Registration]
) -> Iterator[Observation]:
    unmatched: dict[tuple[str, str], list[Registration]] = {}
    for each in sorted(registrations, key=lambda each: not each.loaded):
        identity = os.path.realpath(each.manifest) if each.manifest else each.name
        unmatched.setdefault((each.kind, identity), []).append(each)
    # The loaded come first: a name that the host reports belongs to them, not to those they shadow.
    for found in sorted(installed, key=lambda found: not found.asset.loaded):
        asset = found.asset
        by_path = unmatched.get((asset.kind, os.path.realpath(found.location.manifest)))
        candidates = by_path or unmatched.get((asset.kind, asset.name))
        seen = candidates.pop(0) if candidates else None
        # Only the surfaces that the host tells of can be compared.
        observed = seen.capabilities if seen and seen.loaded else {}
        declared = {surface: asset.capabilities.get(surface, ()) for surface in observed}
        yield Observation(
            name=asset.name,
            host=host,
            kind=asset.kind,
            declared=_expected(found),
            registered=bool(seen and seen.loaded),
            missing=_without(declared, observed),
            undeclared=_without(observed, declared),
            errors=seen.errors if seen else (),
        )
    for each in (each for group in unmatched.values() for each in group):
        yield Observation(
            name=each.name,
            host=host,
            kind=each.kind,
            declared="absent",
            registered=each.loaded,
            errors=each.errors,
        )


def _expected(found: Found) -> Declared:
    if not found.asset.loaded:
        return "not loaded"
    if found.asset.undecided:
        return "unknown"
    return "on demand" if found.on_demand else "loaded"


def _without(these: Surfaces, those: Surfaces) -> Surfaces:
    left = {surface: sorted({*these[surface]} - {*those[surface]}) for surface in these}
    return {surface: tuple(items) for surface, items in left.items() if items}
