"""What an asset's real use has been worth, by its last ablation."""

from attrs import frozen

from skillgauge.discovery.installed import Found
from skillgauge.inventory.usage.tallies import Offers
from skillgauge.store import Store
from skillgauge.store.conclusions import ABLATION, AblationRecord


@frozen(kw_only=True)
class NetValue:
    lift_pp: float
    target: str
    """What the ablation ran on."""
    episodes: int
    extra_successes: float
    listing_usd: float | None
    usd: float | None
    """(lift x value - marginal cost) x episodes - listing. None if no price is known."""
    interval_usd: tuple[float, ...] | None
    """The interval of the net value, from the lift's interval alone."""

    @property
    def is_negative(self) -> bool:
        # A cost that is unknown is still a cost, so a loss of successes settles it.
        return self.extra_successes < 0 if self.usd is None else self.usd < 0


def last_ablation(store: Store, found: Found) -> AblationRecord | None:
    """The last ablation of this version only, since an edit may have changed the lift."""
    filed = found.asset.fingerprint and store.fingerprints.filed_as(found.asset.fingerprint)
    for study in store.studies.of_asset(found.filed_as, ABLATION):
        is_of_it = study.is_finished and study.fingerprint == filed
        if is_of_it and (ablated := study.conclusion(AblationRecord)).net_benefit:
            return ablated
    return None


def net_value(ablation: AblationRecord, episodes: int, offers: Offers) -> NetValue:
    stakes, lift = ablation.net_benefit, ablation.lift_pp
    assert stakes is not None
    assert lift is not None
    listing, net = None, []
    if ablation.cost_usd and ablation.tokens and ablation.tokens.with_skill:
        listing = offers.tokens * ablation.cost_usd.with_skill / ablation.tokens.with_skill
    if (marginal := stakes.marginal_cost_usd) is not None:
        net = [
            (points / 100 * stakes.value_usd - marginal) * episodes - (listing or 0)
            for points in (lift, *(ablation.interval_pp or ()))
        ]
    return NetValue(
        lift_pp=lift,
        target=ablation.with_skill.target,
        episodes=episodes,
        extra_successes=lift / 100 * episodes,
        listing_usd=listing,
        usd=net[0] if net else None,
        interval_usd=tuple(net[1:]) or None,
    )
