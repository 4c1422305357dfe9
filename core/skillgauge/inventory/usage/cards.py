"""`usage`: the net-value card of each asset."""

import time
from collections import Counter
from collections.abc import Sequence

from attrs import asdict, evolve, fields_dict

from skillgauge.discovery.hosts import Surroundings
from skillgauge.discovery.installed import Found, Survey, survey_hosts
from skillgauge.files.times import DAY, timestamp
from skillgauge.history.transcripts import catch_up
from skillgauge.inventory.usage.report import (
    HostUsage,
    ModelAdoption,
    Totals,
    UsageCard,
    UsageReport,
    share,
)
from skillgauge.inventory.usage.tallies import Names, Offers, Uses, count_offers, count_uses
from skillgauge.inventory.usage.value import last_ablation, net_value
from skillgauge.kernel import Usage, count, listing_tokens
from skillgauge.stats.permutation import p_value_of_drop
from skillgauge.stats.rates import PassCount
from skillgauge.store import Store
from skillgauge.store.usage import Total

_PROBATION_SECONDS = 90 * 86_400
_FAIR_CHANCE = 10
"""The conversations in which a skill is offered before its lack of use counts against it."""
_FAIR_DAYS = 14
"""The time that those conversations must span. One afternoon's work needs few of one's skills."""
_WARNING_DROP = 0.2
_WARNING_P = 0.05


def usage(context: Surroundings, host: str | None) -> UsageReport:
    coverage = catch_up(context, host)
    surveys = {survey.host.name: survey for survey in survey_hosts(context, host)}
    # History outlives a host that has been removed.
    for name in () if host else context.kernel.host_adapters:
        if name not in surveys and context.store.sums.total(name).conversations:
            [surveys[name]] = survey_hosts(context, name)
    totals = {name: context.store.sums.total(name) for name in surveys}
    cards = [
        card for name, each in surveys.items() for card in _cards(context.store, each, totals[name])
    ]
    return UsageReport(
        totals=Totals(**_summed(list(totals.values()))),
        hosts=tuple(HostUsage(name=name, **_summed([total])) for name, total in totals.items()),
        assets=tuple(sorted(cards, key=lambda card: (-(card.invocations or 0), card.name))),
        warnings=coverage.warnings,
    )


def cards_by_path(store: Store, survey: Survey) -> dict[tuple[str, str], UsageCard]:
    """Usage cards by path and kind, from what the store has. Call `catch_up` first."""
    cards = _cards(store, survey, store.sums.total(survey.host.name))
    return {(card.path, card.kind): card for card in cards if card.path}


def _summed(totals: Sequence[Total]) -> dict[str, int]:
    usages = [total.usage for total in totals if total.usage]
    return {
        "episodes": sum(total.episodes for total in totals),
        "conversations": sum(total.conversations for total in totals),
        **(asdict(sum(usages, Usage())) if usages else dict.fromkeys(fields_dict(Usage))),
    }


def _cards(store: Store, survey: Survey, total: Total) -> list[UsageCard]:
    host, names = survey.host.name, Names(survey.found)
    # Of several with one name, the one that loads had the use.
    by_name: dict[tuple[str, str], Found] = {
        (found.asset.kind, found.asset.name): found
        for found in sorted(survey.found, key=lambda found: found.asset.loaded)
    }
    uses, offers = count_uses(store, host, names), count_offers(store, host, names)
    since = time.time() - _PROBATION_SECONDS
    recent_offers = None
    has_gaps = store.forgetting.has_happened()
    used_anywhere = store.sums.episodes_by_skill()
    cards = []
    for key, found in by_name.items():
        asset, used, offered = found.asset, uses.pop(key, Uses()), offers.get(key, Offers())
        card = UsageCard(name=asset.name, host=host, kind=asset.kind, path=asset.path)
        if asset.kind == "skill" and asset.loaded and not offers:
            entry = f"- {asset.name}: {asset.description}"
            card = evolve(card, listing_tokens=listing_tokens(entry))
        # Only the calls of a plugin's skills are seen, so having none of them says nothing.
        if total.conversations and (asset.kind == "skill" or used.calls):
            card = _with_use(card, used, offered if offers else None)
        if card.invocations is not None and (ablation := last_ablation(store, found)):
            recent_offers = recent_offers or count_offers(store, host, names, since)
            recent = sum(moment >= since for moment in used.times)
            card = evolve(
                card,
                net_benefit=net_value(ablation, len(used.times), offered),
                net_benefit_90_days=net_value(ablation, recent, recent_offers.get(key, Offers())),
            )
        if asset.kind == "skill" and asset.loaded:
            is_old = min([offered.first, *used.times[:1]]) <= since
            # Hosts share folders of skills, so one that is idle here may be at work elsewhere.
            if card.invocations or asset.name.rpartition(":")[2] not in used_anywhere:
                card = _with_suggestion(card, offered, is_old=is_old, has_gaps=has_gaps)
        cards.append(card)
    for key, used in uses.items():
        if used.calls:
            card = UsageCard(name=key[1], host=host, kind="skill", path=None)
            cards.append(_with_use(card, used, offers.get(key)))
    return cards


def _with_use(card: UsageCard, used: Uses, offered: Offers | None) -> UsageCard:
    met = sum(used.reactions.values(), Counter())
    by_model = tuple(
        ModelAdoption(model, adoption)
        for model, each in used.reactions.items()
        if model and (adoption := share(each["adopted"], each.total()))
    )
    if offered:
        card = evolve(
            card,
            listing_tokens=offered.entry_tokens,
            offered_in=offered.conversations,
            standing_tokens=offered.tokens,
        )
    return evolve(
        card,
        invocations=used.calls,
        typed=used.typed,
        failed_calls=used.failed,
        last_used=timestamp(used.times[-1]) if used.times else None,
        success=share(used.succeeded, used.ended),
        adoption=share(met["adopted"], met.total()),
        corrections=met["corrected"] if met else None,
        adoption_by_model=by_model,
        mean_tokens=round(used.tokens / used.with_tokens) if used.with_tokens else None,
        early_warning=_early_warning(*by_model[-2:]) if len(by_model) > 1 else None,
    )


def _early_warning(old: ModelAdoption, new: ModelAdoption) -> str | None:
    before, after = ([PassCount(each.adoption.count, each.adoption.of)] for each in (old, new))
    if float(before[0].rate - after[0].rate) < _WARNING_DROP:
        return None
    if p_value_of_drop(before, after) > _WARNING_P:
        return None
    return f"adoption fell from {old.adoption} on {old.model} to {new.adoption} on {new.model}"


def _with_suggestion(
    card: UsageCard, offered: Offers, *, is_old: bool, has_gaps: bool
) -> UsageCard:
    if card.offered_in and not card.invocations and not card.failed_calls:
        reason = f"it was offered in {count(card.offered_in, 'conversation')} and never used"
        reason += ", unless in episodes that you had forgotten" if has_gaps else ""
        is_long = offered.last - offered.first >= _FAIR_DAYS * DAY
        is_fair = is_long and (card.offered_in >= _FAIR_CHANCE or is_old)
        reason = reason if is_fair else f"too little history to say: {reason}"
        return evolve(card, reason=reason, suggestion="retire" if is_fair else None)
    if is_old and (net := card.net_benefit_90_days) and net.is_negative:
        reason = "its net benefit over the last 90 days is negative"
        return evolve(card, reason=reason, suggestion="rewrite" if net.episodes else "retire")
    return card
