"""What earlier studies found of one version of a skill, so that it is shown for free."""

from attrs import frozen

from skillgauge.measure.triggers.report import Share, TriggerAsset
from skillgauge.store import Store
from skillgauge.store.conclusions import ShareRecord, TriggersRecord, recast


@frozen(kw_only=True)
class TriggerRates:
    target: str
    precision: float | None
    recall: float | None
    precision_basis: Share | None
    recall_basis: Share | None
    inconclusive: bool
    note: str | None

    @property
    def f1(self) -> float | None:
        if self.inconclusive or self.recall is None:
            return None
        if self.precision is None or not self.recall:
            return None if self.recall else 0.0
        return 2 * self.precision * self.recall / (self.precision + self.recall)

    def __str__(self) -> str:
        rates = f"recall {self.recall_basis or '-'}, precision {self.precision_basis or '-'}"
        note = f" ({'inconclusive: ' if self.inconclusive else ''}{self.note})" if self.note else ""
        return f"{rates} on {self.target}{note}"


def trigger_rates(asset: TriggerAsset | TriggersRecord, target: str) -> TriggerRates:
    return TriggerRates(
        target=target,
        precision=asset.precision,
        recall=asset.recall,
        precision_basis=_share(asset.precision_basis),
        recall_basis=_share(asset.recall_basis),
        inconclusive=asset.inconclusive,
        note=asset.note,
    )


def _share(basis: Share | ShareRecord | None) -> Share | None:
    return recast(basis, Share) if basis else None


def last_trigger_rates(store: Store, name: str, fingerprint: str | None) -> TriggerRates | None:
    filed = fingerprint and store.fingerprints.filed_as(fingerprint)
    for study in store.studies.of_asset(name, "triggers"):
        if study.is_finished and study.fingerprint == filed:
            asset = study.conclusion(TriggersRecord)
            if not asset.inconclusive:
                return trigger_rates(asset, str(study.how.target))
    return None
