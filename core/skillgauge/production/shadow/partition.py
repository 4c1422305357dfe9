"""`shadow partition`: a split of the labelled episodes in which related ones stay together."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.files.canonical import canonical, sha256
from skillgauge.kernel import Block, Episode, InputError, Report, Table, Text, count
from skillgauge.kernel.episodes import LOCAL, PROVENANCE
from skillgauge.production.shadow.files import (
    Member,
    NewFolder,
    Partition,
    Side,
    TrainingTask,
    digest_of,
)
from skillgauge.production.shadow.labels import standing_label
from skillgauge.store import Store
from skillgauge.store.episodes import Selection

_Groups = Mapping[str, Sequence[Member]]


@frozen(kw_only=True)
class SideSize:
    groups: int
    relevant: int
    irrelevant: int


@frozen(kw_only=True)
class PartitionReport(Report):
    command = "shadow partition"
    subject: str
    task: str
    partition_digest: str
    snapshot_digest: str
    train: SideSize
    heldout: SideSize
    left_out: int
    """Episodes with no finalised label, or with only errors for verdicts."""

    def blocks(self) -> Iterator[Block]:
        yield Text(f"Froze a partition for {self.subject}: {self.partition_digest}")
        yield Table(
            ("partition", "groups", "relevant", "not relevant"),
            [
                (name, *map("{:,}".format, (size.groups, size.relevant, size.irrelevant)))
                for name, size in (("train", self.train), ("held out", self.heldout))
            ],
        )
        if self.left_out:
            left_out = count(self.left_out, "episode")
            yield Text(f"Left out: {left_out} with no finalised label, or only errors.", "muted")
        yield Text(f"Next: skillgauge shadow train --task {self.task} --out FOLDER")


def freeze_partition(store: Store, out: Path, *, subject: str | None, seed: int) -> PartitionReport:
    with store.ledger.reading():
        subject = _subject(store.shadows.subjects(), subject)
        groups, left_out = _labelled_groups(store, subject)
    held_out = _held_out(groups, seed)
    members = sorted(
        (
            evolve(member, group=name, partition="heldout" if name in held_out else "train")
            for name, group in groups.items()
            for member in group
        ),
        key=lambda member: member.episode,
    )
    snapshot = digest_of([[each.episode, each.input_digest, each.label] for each in members])
    partition = Partition(
        subject=subject, seed=seed, snapshot_digest=snapshot, members=tuple(members)
    )
    digest = digest_of(partition)
    task = TrainingTask(partition="train", partition_digest=digest, snapshot_digest=snapshot)
    folder = NewFolder(out)
    folder.write_json(task.partition_file, partition)
    folder.write_json("task.json", task)
    return PartitionReport(
        subject=subject,
        task=str(out / "task.json"),
        partition_digest=digest,
        snapshot_digest=snapshot,
        train=_size(partition, "train"),
        heldout=_size(partition, "heldout"),
        left_out=left_out,
    )


def _subject(known: Sequence[str], named: str | None) -> str:
    if not known:
        raise InputError("There is no shadow data. `shadow run` and `history import` record it.")
    if named is None and len(known) == 1:
        return known[0]
    if named is None or named not in known:
        raise InputError(f"Give --subject, as one of: {', '.join(known)}.")
    return named


class _Components:
    """Union-find over any names."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}

    def root(self, name: str) -> str:
        parents = self._parents
        while (parent := parents.get(name, name)) != name:
            parents[name] = parents.get(parent, parent)
            name = parents[name]
        return name

    def join(self, first: str, second: str) -> None:
        self._parents[self.root(first)] = self.root(second)


def _labelled_groups(store: Store, subject: str) -> tuple[_Groups, int]:
    """The groups of labelled episodes, and how many episodes were left out.

    Every episode is read, since one with no label can still link two, or expose a thread.
    """
    components, members, left_out = _Components(), [], 0
    # A skill is tuned on its cases, so the episodes that they came from have been seen.
    cases = (case for case in store.cases.of_asset(subject) if not case.draft)
    exposed = [episode for case in cases for episode in case.extra.get(PROVENANCE, ())]
    for episode in store.episodes.select(Selection()):
        for link in _links(episode):
            components.join(link, f"episode {episode.id}")
        if episode.extra.get("exposed"):
            exposed.append(episode.id)
        verdicts = [v for v in store.shadows.of_episode(episode.id) if v.subject == subject]
        usable = [verdict for verdict in verdicts if verdict.eligible is not None]
        if usable and (label := standing_label(store, episode, usable[-1])):
            members.append(
                Member(
                    episode=episode.id,
                    input_digest=sha256(episode.prompt.encode()),
                    label=label,
                    group="",
                    partition="train",
                    exposed=False,
                    sampling=episode.extra.get("sampling"),
                )
            )
        else:
            left_out += bool(verdicts)
    seen = {components.root(f"episode {each}") for each in exposed}
    by_root = defaultdict(list)
    for member in members:
        root = components.root(f"episode {member.episode}")
        by_root[root].append(evolve(member, exposed=root in seen))
    groups = {min(each.episode for each in group): group for group in by_root.values()}
    return groups, left_out


def _links(episode: Episode) -> Iterator[str]:
    if episode.previous is not None:
        yield f"episode {episode.previous}"
    if (thread := episode.extra.get("thread")) is not None:
        yield f"thread {thread}"
    # A product's conversation is a scan, whose posts have nothing to do with each other.
    if episode.environment == LOCAL:
        yield f"conversation {episode.conversation}"
    if words := unicodedata.normalize("NFKC", episode.prompt).casefold().split():
        yield f"text {sha256(' '.join(words).encode())}"


def _held_out(groups: _Groups, seed: int) -> set[str]:
    classes = {name: {each.label.relevant for each in group} for name, group in groups.items()}
    in_train = Counter(label for labels in classes.values() for label in labels)
    # What was graded because it ranked high is no fair sample, so it is held out last.
    candidates = sorted(
        (name for name, group in groups.items() if not group[0].exposed),
        key=lambda name: (
            all(member.sampling != "random" for member in groups[name]),
            sha256(canonical([seed, name])),
        ),
    )
    size = max(2, ceil(len(groups) / 5))
    chosen: set[str] = set()
    missing = {True, False}
    # The first pass finds each class a place, and the second fills the rest.
    for only_missing in (True, False):
        for name in candidates:
            if name in chosen or len(chosen) == size:
                continue
            is_spare = all(in_train[label] > 1 for label in classes[name])
            if is_spare and (classes[name] & missing or not only_missing):
                chosen.add(name)
                missing -= classes[name]
                in_train.subtract(classes[name])
    if missing or len(chosen) < size:
        relevant, irrelevant = (sum(k in each for each in classes.values()) for k in (True, False))
        raise InputError(
            f"{size} groups must be held out, with both labels on both sides. Of "
            f"{count(len(groups), 'labelled group')}, {relevant} have a relevant episode, "
            f"{irrelevant} have one that is not, and {len(groups) - len(candidates)} are exposed. "
            "Grade more episodes."
        )
    return chosen


def _size(partition: Partition, side: Side) -> SideSize:
    members = partition.side(side)
    relevant = sum(member.label.relevant for member in members)
    groups = len({member.group for member in members})
    return SideSize(groups=groups, relevant=relevant, irrelevant=len(members) - relevant)
