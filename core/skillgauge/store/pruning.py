"""`store prune`: the oldest trials go, a study at a time, and episodes' steps. Conclusions stay."""

import json
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from math import ceil, inf
from pathlib import Path

from attrs import evolve

from skillgauge.files.times import DAY
from skillgauge.kernel import InputError
from skillgauge.store import Store
from skillgauge.store.archive import is_played_answer, judged_trial
from skillgauge.store.reports import PruneReport
from skillgauge.store.runs import Runs

_GIVEN = "(SELECT value FROM json_each(?))"


class _RehearsalOverError(Exception):
    """Rolls a dry run back, so that it counts just what a real one would."""


def prune(
    store: Store,
    days: float | None,
    max_bytes: int | None,
    *,
    protected: Callable[[Store], set[int]],
    dry_run: bool,
) -> PruneReport:
    """`protected` names the trials that must stay. It is asked while the store is locked."""
    if not (0 <= (days or 0) < inf and (max_bytes or 0) >= 0):
        raise InputError("An age or a size must be a number from 0 up.")
    if Runs(store).running() and not dry_run:
        raise InputError("Another command is taking trials. Prune when it has ended.")
    pruning = _Pruning(store, protected)
    before = pruning.size(with_free_pages=True)
    with suppress(_RehearsalOverError), store.database.transaction():
        pruning.delete(-inf if days is None else time.time() - days * DAY, max_bytes)
        after, unused = pruning.size(), pruning.unused_snapshots()
        if dry_run:
            raise _RehearsalOverError
    if not dry_run:
        for folder in unused:
            shutil.rmtree(folder)
        store.forgetting.scrub()
        after = pruning.size(with_free_pages=True)
    warnings = []
    if max_bytes is not None and after > max_bytes:
        warnings.append(
            "What is left is protected, or is history, and is over --max-size. `baseline accept` "
            "ends a finding, and `history forget` deletes history."
        )
    return PruneReport(
        dry_run=dry_run,
        deleted_trials=len(pruning.deleted),
        pruned_episodes=pruning.pruned_episodes,
        kept_trials=pruning.total - len(pruning.deleted),
        protected_trials=len(pruning.protected),
        bytes_before=before,
        bytes_after=after,
        warnings=tuple(warnings),
    )


class _Pruning:
    def __init__(self, store: Store, protected: Callable[[Store], set[int]]) -> None:
        self._store = store
        self._find_protected = protected
        self._database = store.database
        self._versions = self._versions_with_trials()
        self._size_of = cache(_folder_size)
        self.deleted: set[int] = set()
        self.protected: set[int] = set()
        self.total = 0
        self.pruned_episodes = 0

    def delete(self, older_than: float, max_bytes: int | None) -> None:
        groups = self._by_last_use()
        steps: defaultdict[float, list[str]] = defaultdict(list)
        for started_at, episode in self._store.steps.prunable():
            steps[started_at].append(episode)
        times = sorted({*groups, *steps})

        def delete_oldest(number: int) -> None:
            self._delete([groups[at] for at in times[:number] if at in groups])
            episodes = [episode for at in times[:number] for episode in steps[at]]
            self._store.steps.delete(episodes)
            self.pruned_episodes += len(episodes)
            del times[:number]

        delete_oldest(sum(at < older_than for at in times))
        while max_bytes is not None and times and (size := self.size()) > max_bytes:
            # Half of the likely share at a time, since trials differ in size.
            delete_oldest(ceil(len(times) * (size - max_bytes) / size / 2))
        self._unlink_studies()

    def size(self, *, with_free_pages: bool = False) -> int:
        pages, free, page_size = (
            self._database.value(f"PRAGMA {name}")
            for name in ("page_count", "freelist_count", "page_size")
        )
        snapshots = set(self._store.home.glob("snapshots/*"))
        if not with_free_pages:
            pages, snapshots = pages - free, snapshots - self.unused_snapshots()
        return int(pages * page_size + sum(map(self._size_of, snapshots)))

    def unused_snapshots(self) -> set[Path]:
        """The snapshots of versions that have no trials left, except each asset's latest."""
        sql = "SELECT fingerprint, max(started_at) FROM studies GROUP BY asset"
        latest = {fingerprint for fingerprint, _ in self._database.rows(sql)}
        emptied = self._versions - self._versions_with_trials() - latest
        return set(filter(None, map(self._store.snapshots.find, emptied)))

    def _versions_with_trials(self) -> set[str]:
        sql = "SELECT DISTINCT fingerprint FROM trials WHERE fingerprint != ''"
        return {fingerprint for (fingerprint,) in self._database.rows(sql)}

    def _by_last_use(self) -> dict[float, list[int]]:
        """Trials by their last use, oldest first.

        A trial is as old as the newest one that a study used beside it.
        """
        self.protected = self._find_protected(self._store)
        ended: dict[int, float] = {}
        judged: dict[int, int] = {}
        played: defaultdict[str, list[int]] = defaultdict(list)
        taken: defaultdict[str, list[int]] = defaultdict(list)
        sql = "SELECT id, ended_at, asset, setup, input FROM trials"
        for trial, ended_at, asset, setup, asked in self._database.rows(sql):
            ended[trial] = ended_at
            if is_played_answer(setup):
                played[asset].append(trial)
            elif '"asks"' not in setup:
                taken[asset].append(trial)
            if (subject := judged_trial(setup, asked)) is not None:
                judged[trial] = subject
                if not asset:  # Without its control questions, a judge's answers do not count.
                    self.protected.add(trial)
        self.total, last_use = len(ended), dict(ended)
        for asset in self._store.studies.assets():
            for study in self._store.studies.of_asset(asset):
                used = study.trial_ids & ended.keys()
                newest = max((ended[trial] for trial in used), default=0)
                last_use.update({trial: max(last_use[trial], newest) for trial in used})
        for answer, subject in judged.items():
            last_use[answer] = last_use.get(subject, last_use[answer])
            if subject in self.protected:
                self.protected.add(answer)
        # A trial that stays must meet new ones whose services answer as its own did.
        for asset, answers in played.items():
            newest = max(last_use[trial] for trial in (*answers, *taken[asset]))
            last_use.update(dict.fromkeys(answers, newest))
            if not self.protected.isdisjoint(taken[asset]):
                self.protected.update(answers)
        groups = defaultdict(list)
        for trial in last_use.keys() - self.protected:
            groups[last_use[trial]].append(trial)
        return dict(sorted(groups.items()))

    def _delete(self, groups: Collection[list[int]]) -> None:
        trials = [trial for group in groups for trial in group]
        if not trials:
            return
        given = json.dumps(trials)
        # Or trials from before `--fresh` would be pooled with those that are left from after it.
        self._database.write(
            f"""UPDATE trials SET restarts = 1 WHERE id IN (
                    SELECT (SELECT id FROM trials AS later
                            WHERE (asset, fingerprint, runner, served, setup, input) =
                                (t.asset, t.fingerprint, t.runner, t.served, t.setup, t.input)
                                AND ended_at >= t.ended_at AND id NOT IN {_GIVEN}
                            ORDER BY ended_at, id LIMIT 1)
                    FROM trials AS t WHERE restarts AND id IN {_GIVEN})""",
            (given, given),
        )
        self._database.write(f"DELETE FROM trials WHERE id IN {_GIVEN}", [given])
        self._database.write(f"DELETE FROM checks WHERE trial IN {_GIVEN}", [given])
        self._database.blobs.drop_unused()
        self.deleted.update(trials)

    def _unlink_studies(self) -> None:
        """Remove an arm's trials from a study once any of them is deleted."""
        for asset in self._store.studies.assets():
            for study in self._store.studies.of_asset(asset):
                whole = {
                    arm: cases
                    for arm, cases in study.how.trials.items()
                    if all(map(self.deleted.isdisjoint, cases.values()))
                }
                if whole != study.how.trials:
                    how = self._database.document(evolve(study.how, trials=whole))
                    self._database.write("UPDATE studies SET how = ? WHERE id = ?", (how, study.id))


def _folder_size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
