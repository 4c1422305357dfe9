"""Which of the skills that were found are copies, and would only repeat another's result."""

from collections.abc import Sequence
from typing import NamedTuple

from skillgauge.discovery.assets import Asset
from skillgauge.discovery.search import RULESYNC
from skillgauge.kernel.cases import Case


class WithCases(NamedTuple):
    asset: Asset
    cases: Sequence[Case]


def without_copies(found: Sequence[WithCases]) -> tuple[list[WithCases], list[Asset]]:
    """The skills to measure, in their order, and the copies."""
    kept: dict[str, list[WithCases]] = {}
    copies: dict[int, Asset] = {}
    # A copy often comes without the suite, so those that have one are taken first.
    for each in sorted(found, key=lambda each: not each.cases):
        namesakes = kept.setdefault(each.asset.name, [])
        if any(_is_copy(each, other) for other in namesakes):
            copies[id(each)] = each.asset
        else:
            namesakes.append(each)
    return [each for each in found if id(each) not in copies], list(copies.values())


def _is_copy(one: WithCases, other: WithCases) -> bool:
    if one.cases and one.cases != other.cases:
        return False
    own, its = one.asset, other.asset
    return own.fingerprint == its.fingerprint or _is_made_from(own, its) or _is_made_from(its, own)


def _is_made_from(copy: Asset, source: Asset) -> bool:
    """rulesync writes each host a copy with other frontmatter."""
    above = source.location.folder.parents
    return (
        any(each.name == RULESYNC and each.parent in copy.location.folder.parents for each in above)
        and copy.manifest.description == source.manifest.description
        and copy.manifest.body.strip() == source.manifest.body.strip()
    )
