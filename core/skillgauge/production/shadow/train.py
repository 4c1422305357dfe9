"""`shadow train` fits weights on the train side. `shadow evaluate` tries them on the other."""

import io
import time
from collections.abc import Iterator, Sequence
from fractions import Fraction
from importlib.metadata import version
from importlib.util import find_spec
from math import isfinite
from pathlib import Path

from attrs import frozen

from skillgauge.files.times import utc
from skillgauge.kernel import (
    Block,
    Heading,
    InputError,
    Report,
    ReportSink,
    SkillgaugeError,
    Table,
    Text,
    count,
    pick,
)
from skillgauge.production.shadow.files import (
    Band,
    NewFolder,
    Partition,
    WeightSet,
    digest_of,
)
from skillgauge.production.shadow.rows import (
    FeatureRow,
    Scores,
    WeightedDecision,
    apply,
    rows_of,
)
from skillgauge.replay.options import Context
from skillgauge.store import Store

_MODEL = {"solver": "liblinear", "C": 1.0, "max_iter": 1000, "random_state": 0}
"""The penalty is scikit-learn's default, L2, whose own parameter differs between releases."""


@frozen(kw_only=True)
class _TrainingPlan(Report):
    command = "shadow train"
    facts: dict[str, str]
    features: Sequence[str]

    def blocks(self) -> Iterator[Block]:
        yield Heading("Plan")
        yield Text(
            "Written before the fit. One model is fitted on every train episode, with no tuning, "
            "and its agreement with their labels is reported. No held-out episode is read."
        )
        yield Table(("setting", "value"), list(self.facts.items()))
        yield Text(f"Features, each 0 where it is missing: {', '.join(self.features)}")


@frozen(kw_only=True)
class TrainReport(Report):
    command = "shadow train"
    weight_set: WeightSet
    training: Scores

    def blocks(self) -> Iterator[Block]:
        fitted = self.weight_set
        yield Text(f"Fitted weights for {fitted.subject}: {fitted.weight_set_version}")
        yield self.training.table("on the train episodes")
        yield Text(
            "These are the episodes that it was fitted on, so this flatters it. "
            "`skillgauge shadow evaluate` measures it on the held-out ones.",
            "muted",
        )
        weights = [*fitted.weights.items(), ("(bias)", fitted.bias)]
        yield Table(("feature", "weight"), [(name, f"{value:+.3f}") for name, value in weights])
        yield Text(f"It is eligible from a probability of {fitted.threshold:.3g}.")


@frozen(kw_only=True)
class EvaluateReport(Report):
    command = "shadow evaluate"
    subject: str
    weight_set_version: str
    heldout: Scores
    decisions: tuple[WeightedDecision, ...]

    def blocks(self) -> Iterator[Block]:
        yield Text(f"Weights for {self.subject}: {self.weight_set_version}")
        yield self.heldout.table("on the held-out episodes")
        yield Text("Once you choose weights by this result, it flatters them too.", "muted")


def train(
    context: Context,
    partition: Partition,
    out: Path,
    *,
    catalogue_version: str | None,
    c_fp: float,
    c_fn: float,
) -> TrainReport:
    for flag, cost in (("--c-fp", c_fp), ("--c-fn", c_fn)):
        if not (isfinite(cost) and cost > 0):
            raise InputError(f"{flag} must be a positive, finite number, not {cost}.")
    if not find_spec("sklearn"):
        raise InputError("Training needs scikit-learn: pip install 'skillgauge[train]'.")
    markdown = pick(context.kernel.report_sinks, "markdown", "format")
    found = rows_of(context.store, partition, "train", catalogue_version)
    rows = found.rows
    names = sorted({name for row in rows for name in row.features})
    if not names or len({row.label for row in rows}) < 2:
        lack = "both labels" if names else "an answer that gives a feature"
        raise InputError(f"The train episodes need {lack}, or there is nothing to fit.")
    threshold = Fraction(c_fp) / (Fraction(c_fp) + Fraction(c_fn))
    band = Band(*sorted((float(threshold), float(1 - threshold))))
    partition_digest = digest_of(partition)
    row_digest = digest_of(
        [{"episode": row.episode, "features": row.features, "label": row.label} for row in rows]
    )
    settings = ", ".join(f"{name}={value}" for name, value in _MODEL.items())
    facts = {
        "written at": utc(time.time()),
        "subject": partition.subject,
        "catalogue version": found.catalogue_version,
        "partition digest": partition_digest,
        "snapshot digest": partition.snapshot_digest,
        "rows": f"{count(len(rows), 'episode')}, {sum(row.label for row in rows):,} relevant",
        "row digest": row_digest,
        "model": f"L2 logistic regression, scikit-learn {version('scikit-learn')}: {settings}",
        "costs": f"{c_fp:g} for a false positive, {c_fn:g} for a false negative",
        "eligible": f"from a probability of {float(threshold):g}",
        "uncertain": f"from {band.lower:g} to {band.upper:g}",
    }
    folder = NewFolder(out)
    folder.write("PLAN.md", _page(markdown, _TrainingPlan(facts=facts, features=names)))

    weights, bias = _fit(rows, names)
    fitted = WeightSet(
        subject=partition.subject,
        catalogue_version=found.catalogue_version,
        partition_digest=partition_digest,
        row_digest=row_digest,
        c_fp=float(c_fp),
        c_fn=float(c_fn),
        weights=weights,
        bias=bias,
        threshold=float(threshold),
        uncertain_band=band,
        fitted_at=utc(time.time()),
    ).versioned()
    decisions, scores = apply(fitted, rows)
    report = TrainReport(weight_set=fitted, training=scores, warnings=found.warnings)
    folder.write("RESULTS.md", _page(markdown, report))
    folder.write_json("inventory.json", _inventory(partition, fitted, decisions))
    folder.write_json("weight-set.json", fitted)
    folder.write_json("checksums.json", folder.checksums)
    return report


def evaluate(store: Store, partition: Partition, path: Path) -> EvaluateReport:
    weights = WeightSet.load(path)
    if weights.partition_digest != digest_of(partition):
        raise InputError(
            f"{path} was fitted on another partition, and may have seen these held-out episodes. "
            "Give the task that it was trained with."
        )
    found = rows_of(store, partition, "heldout", weights.catalogue_version)
    if not any(name in weights.weights for row in found.rows for name in row.features):
        raise InputError(f"The held-out verdicts have no feature of {path}. Import their answers.")
    decisions, scores = apply(weights, found.rows)
    return EvaluateReport(
        subject=partition.subject,
        weight_set_version=weights.weight_set_version,
        heldout=scores,
        decisions=decisions,
        warnings=found.warnings,
    )


def _fit(rows: Sequence[FeatureRow], names: Sequence[str]) -> tuple[dict[str, float], float]:
    from sklearn.linear_model import LogisticRegression

    matrix = [[row.features.get(name, 0.0) for name in names] for row in rows]
    model = LogisticRegression(**_MODEL).fit(matrix, [row.label for row in rows])
    if model.n_iter_.max() >= _MODEL["max_iter"]:
        raise SkillgaugeError(
            "The fit did not converge, so only its plan was written. "
            "Grade more episodes, and freeze a new partition."
        )
    return dict(zip(names, model.coef_[0].tolist(), strict=True)), float(model.intercept_[0])


def _inventory(
    partition: Partition, fitted: WeightSet, decisions: Sequence[WeightedDecision]
) -> dict[str, object]:
    return {
        "format": "skillgauge.shadow-inventory/v1",
        "catalogue_version": fitted.catalogue_version,
        "weight_set_version": fitted.weight_set_version,
        "row_digest": fitted.row_digest,
        "partition": "train",
        "partition_digest": fitted.partition_digest,
        "train_episodes": [member.episode for member in partition.side("train")],
        "fitted_episodes": [decision.episode for decision in decisions],
        "training_decisions": decisions,
    }


def _page(sink: ReportSink, report: Report) -> str:
    sink.write(report, text := io.StringIO())
    return text.getvalue()
