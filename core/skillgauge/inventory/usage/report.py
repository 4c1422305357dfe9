"""What `usage` returns."""

from collections.abc import Iterator, Sequence
from typing import Literal

from attrs import frozen

from skillgauge.inventory.usage.value import NetValue
from skillgauge.kernel import AssetKind, Block, Heading, Rate, Report, Table, Text, count
from skillgauge.measure.ablation.benefit import money


@frozen
class UsageShare:
    count: int
    of: int
    rate: float

    def __str__(self) -> str:
        return f"{self.rate:.0%} ({self.count}/{self.of})"


def share(some: int, of: int) -> UsageShare | None:
    return UsageShare(some, of, some / of) if of else None


@frozen
class ModelAdoption:
    model: str
    adoption: UsageShare


@frozen(kw_only=True)
class UsageCard:
    """One asset's real use on one host. None means unknown."""

    name: str
    host: str
    kind: AssetKind
    path: str | None
    """None if the asset is not installed here: it is built in, removed, or another project's."""
    invocations: int | None = None
    typed: int | None = None
    """How many of the invocations the human made with a command."""
    failed_calls: int | None = None
    last_used: str | None = None
    success: UsageShare | None = None
    adoption: UsageShare | None = None
    corrections: int | None = None
    adoption_by_model: tuple[ModelAdoption, ...] = ()
    """Adoption under each model, the latest model last."""
    mean_tokens: int | None = None
    listing_tokens: int | None = None
    """An estimate of what its entry adds to every conversation."""
    offered_in: int | None = None
    """The number of conversations in which the asset was offered."""
    standing_tokens: int | None = None
    net_benefit: NetValue | None = None
    net_benefit_90_days: NetValue | None = None
    suggestion: Literal["rewrite", "retire"] | None = None
    reason: str | None = None
    """The reason for the suggestion, or why there is none yet."""
    early_warning: str | None = None


@frozen(kw_only=True)
class Totals:
    episodes: int
    conversations: int
    input_tokens: int | None
    """Input tokens, without cache reads and writes."""
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None


@frozen(kw_only=True)
class HostUsage(Totals):
    name: str


@frozen(kw_only=True)
class UsageReport(Report):
    command = "usage"
    totals: Totals
    hosts: tuple[HostUsage, ...]
    assets: tuple[UsageCard, ...]
    """The assets, the most used first."""

    def blocks(self) -> Iterator[Block]:
        if not self.hosts:
            yield Text("No host was found, so use is unknown. See `skillgauge hosts`.")
        for host in self.hosts:
            cards = [card for card in self.assets if card.host == host.name]
            if not host.conversations:
                yield Heading(f"{host.name}: no transcripts")
                if cards:
                    yield Text(f"The use of {count(len(cards), 'asset')} is unknown, not zero.")
                continue
            conversations = count(host.conversations, "conversation")
            yield Heading(f"{host.name}: {count(host.episodes, 'prompt')} in {conversations}")
            if host.input_tokens is not None:
                yield Text(
                    f"Tokens: {host.input_tokens:,} in, {host.output_tokens:,} out, "
                    f"{host.cache_read_tokens:,} cache reads, {host.cache_write_tokens:,} writes."
                )
            columns = ("asset", "calls", "success", "adopted", "corrected", "tokens", "listing")
            yield Table(columns, [*map(_row, cards)])
            yield from _details(cards)
        if self.totals.episodes:
            yield Text(
                "Adoption is a heuristic where you have not graded it: your next prompt did not "
                "push back. Tokens are an episode's mean. The listing is an estimate of the tokens "
                "that an asset adds to every conversation, times those that listed it.",
                "muted",
            )


def _row(card: UsageCard) -> Sequence[str | Text]:
    kind = " (plugin)" if card.kind == "plugin" else ""
    absent = " (not installed)" if card.path is None else ""
    listing = _number(card.listing_tokens) + (f" x {card.offered_in:,}" if card.offered_in else "")
    return (
        card.name + kind + absent,
        "unknown" if card.invocations is None else f"{card.invocations:,}",
        _rate(card.success),
        _rate(card.adoption),
        _number(card.corrections),
        _number(card.mean_tokens),
        listing,
    )


def _details(cards: Sequence[UsageCard]) -> Iterator[Block]:
    if split := [card for card in cards if len(card.adoption_by_model) > 1]:
        yield Table(
            ("asset", "model", "adopted"),
            [(c.name, m.model, _rate(m.adoption)) for c in split for m in c.adoption_by_model],
        )
    if valued := [(card, card.net_benefit) for card in cards if card.net_benefit]:
        yield Table(
            ("asset", "lift", "net benefit so far", "last 90 days"),
            [
                (c.name, f"{net.lift_pp:.0f} pp on {net.target}", *map(_net, (net, recent)))
                for c, net in valued
                if (recent := c.net_benefit_90_days)
            ],
        )
    for card in cards:
        if card.early_warning:
            yield Text(f"{card.name}: {card.early_warning}. Check with an audit.", "warning")
        if card.suggestion:
            yield Text(f"{card.name}: {card.reason}. Rewrite it, or retire it.", "warning")
    if idle := [card.name for card in cards if card.reason and not card.suggestion]:
        yield Text(f"Offered and never used, but too early to judge: {', '.join(idle)}.", "muted")


def _net(net: NetValue) -> str:
    if net.usd is None:
        return f"{net.extra_successes:+.1f} successes; no price is known"
    span = f" ({' to '.join(map(money, net.interval_usd))})" if net.interval_usd else ""
    return money(net.usd) + span + (", before its listing" if net.listing_usd is None else "")


def _rate(rate: UsageShare | None) -> str | Text:
    return Rate(str(rate), value=rate.rate) if rate else "-"


def _number(number: int | None) -> str:
    return "-" if number is None else f"{number:,}"
