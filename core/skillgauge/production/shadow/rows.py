"""One side of a frozen partition as rows of features, and what a weight set makes of them."""

from collections.abc import Sequence

from attrs import frozen

from skillgauge.files.canonical import sha256
from skillgauge.kernel import InputError, Table, count
from skillgauge.kernel.episodes import ShadowVerdict
from skillgauge.production.shadow.answers import ANSWERS, features
from skillgauge.production.shadow.files import Member, Partition, Side, WeightSet
from skillgauge.production.shadow.labels import label_of, standing_label
from skillgauge.stats.agreement import Agreement
from skillgauge.store import Store

_WAY_OUT = "Use the store that it was frozen from, or freeze a new partition."


@frozen(kw_only=True)
class FeatureRow:
    episode: str
    features: dict[str, float]
    label: bool
    eligible: bool | None
    """The verdict's own decision."""


@frozen
class Rows:
    catalogue_version: str
    rows: Sequence[FeatureRow]
    warnings: tuple[str, ...]


@frozen(kw_only=True)
class WeightedDecision:
    episode: str
    human_relevant: bool
    eligible: bool
    probability: float
    uncertain: bool


@frozen
class Scores:
    """Agreement with people: of the fitted weights, and of the verdicts as they were stored."""

    fitted: Agreement
    stored: Agreement

    def table(self, episodes: str) -> Table:
        sides = {"fitted weights": self.fitted, "stored verdicts": self.stored}
        return Table(
            (episodes, "agrees with people", "false positives", "false negatives"),
            [
                (name, str(each), str(each.false_positives), str(each.false_negatives))
                for name, each in sides.items()
            ],
        )


def rows_of(store: Store, partition: Partition, side: Side, version: str | None) -> Rows:
    """The rows of one side of the partition.

    The other side is not read. Every member gives a row, or none does.
    """
    members = partition.side(side)
    with store.ledger.reading():
        usable = {
            member.episode: [
                verdict
                for verdict in store.shadows.of_episode(member.episode)
                if verdict.subject == partition.subject and verdict.eligible is not None
            ]
            for member in members
        }
        regraded = [m.episode for m in members if not _still_stands(store, m, usable[m.episode])]
    versions = sorted({verdict.version for each in usable.values() for verdict in each})
    if version is None and len(versions) == 1:
        version = versions[0]
    if version is None or version not in versions:
        raise InputError(f"Give --catalogue-version, as one of: {', '.join(map(repr, versions))}.")
    latest = {v.episode: v for each in usable.values() for v in each if v.version == version}
    if missing := [episode for episode in usable if episode not in latest]:
        raise InputError(
            f"There is no verdict of version {version!r} for {_some(missing)}. Record them first: "
            "part of a partition is no fair sample."
        )
    bare = [episode for episode, verdict in latest.items() if ANSWERS not in verdict.extra]
    if 0 < len(bare) < len(latest):
        raise InputError(f"The verdicts have answers, except for {_some(bare)}. Import those too.")
    rows = [
        FeatureRow(
            episode=member.episode,
            features=features(verdict := latest[member.episode]),
            label=member.label.relevant,
            eligible=verdict.eligible,
        )
        for member in members
    ]
    warning = f"The frozen label is used, but no longer stands, for {_some(regraded)}."
    return Rows(version, rows, (warning,) if regraded else ())


def apply(
    weights: WeightSet, rows: Sequence[FeatureRow]
) -> tuple[tuple[WeightedDecision, ...], Scores]:
    band = weights.uncertain_band
    decisions = tuple(
        WeightedDecision(
            episode=row.episode,
            human_relevant=row.label,
            probability=(probability := weights.probability(row.features)),
            eligible=probability >= weights.threshold,
            uncertain=band.lower <= probability <= band.upper,
        )
        for row in rows
    )
    fitted = Agreement.of((each.eligible, each.human_relevant) for each in decisions)
    return decisions, Scores(fitted, Agreement.of((row.eligible, row.label) for row in rows))


def _still_stands(store: Store, member: Member, verdicts: Sequence[ShadowVerdict]) -> bool:
    """Whether no later grade has changed the label. The pinned one must be in the store."""
    episode, pinned = store.episodes.get(member.episode), member.label
    if episode is None or sha256(episode.prompt.encode()) != member.input_digest:
        raise InputError(f"The partition's episode {member.episode!r} is not stored. {_WAY_OUT}")
    judged = [verdict for verdict in verdicts if pinned.shadow in (None, verdict.id)]
    grades = store.grades.revisions(episode.id, pinned.shadow)
    if not judged or pinned not in (label_of(grade, episode, judged[-1]) for grade in grades):
        raise InputError(
            f"Episode {episode.id!r} does not have the verdict and the label that the partition "
            f"pins, from revision {pinned.revision} of its grade. {_WAY_OUT}"
        )
    now = standing_label(store, episode, judged[-1])
    return now is not None and now.relevant == pinned.relevant


def _some(episodes: Sequence[str]) -> str:
    named = ", ".join(episodes[:5]) + (", …" if len(episodes) > 5 else "")
    return f"{count(len(episodes), 'episode')} ({named})"
