"""`history import`: a product's records enter the store whole, once, and as they are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.kernel import Block, Episode, Grade, InputError, Kernel, Report, Table, Text
from skillgauge.kernel.episodes import ShadowVerdict
from skillgauge.production.import_format import lines, parse
from skillgauge.production.products import record_readers
from skillgauge.store import Store

_MAX_ERRORS = 20


@frozen
class Imported:
    added: int = 0
    unchanged: int = 0
    forgotten: int = 0
    """How many records were left out because `history forget` has deleted their episode."""


@frozen(kw_only=True)
class ImportReport(Report):
    command = "history import"
    episodes: Imported
    grades: Imported
    shadow_verdicts: Imported

    def blocks(self) -> Iterator[Block]:
        kinds = {
            "episodes": self.episodes,
            "grades": self.grades,
            "shadow verdicts": self.shadow_verdicts,
        }
        yield Table(
            ("records", "added", "already stored", "forgotten"),
            [(k, f"{n.added:,}", f"{n.unchanged:,}", f"{n.forgotten:,}") for k, n in kinds.items()],
        )
        if self.episodes.added:
            yield Text("The text is stored exactly as given: no secret is redacted.", "muted")


def import_history(kernel: Kernel, store: Store, paths: Sequence[Path]) -> ImportReport:
    batch = _Batch(kernel, store)
    with store.episodes.transaction():
        for path in paths:
            for number, line in lines(path):
                batch.take(f"{path}:{number}", line)
        batch.finish()
    episodes, grades, shadows = (Imported(**counts) for counts in batch.counts.values())
    warnings = () if any(batch.counts.values()) else ("There were no records to import.",)
    return ImportReport(
        episodes=episodes, grades=grades, shadow_verdicts=shadows, warnings=warnings
    )


class _Batch:
    def __init__(self, kernel: Kernel, store: Store) -> None:
        self.counts: dict[type, Counter[str]] = {
            kind: Counter() for kind in (Episode, Grade, ShadowVerdict)
        }
        self._store = store
        self._grades, self._shadows = store.grades, store.shadows
        self._readers = record_readers(kernel)
        self._errors: list[str] = []
        self._awaited: dict[str, str] = {}
        """Episodes that were judged before their own line came, and where."""

    def take(self, place: str, line: bytes) -> None:
        try:
            record = parse(line)
            self.counts[type(record)][self._keep(record, place)] += 1
        except InputError as error:
            self._errors.append(f"{place}: {error}")
        if len(self._errors) == _MAX_ERRORS:
            self.finish()

    def finish(self) -> None:
        # After another error, an episode is probably missing only because its line was refused.
        errors = self._errors or [
            f"{place}: there is no episode {episode!r}, in these files or in the store."
            for episode, place in self._awaited.items()
        ]
        if errors:
            more = " There may be more errors." if len(errors) >= _MAX_ERRORS else ""
            raise InputError("\n".join([*errors[:_MAX_ERRORS], f"Nothing was imported.{more}"]))

    def _keep(self, record: Episode | Grade | ShadowVerdict, place: str) -> str:
        if isinstance(record, Episode):
            return self._episode(record)
        if not self._store.ledger.has(record.episode):
            if self._store.ledger.has_forgotten(record.episode):
                return "forgotten"
            self._awaited.setdefault(record.episode, place)
        return self._grade(record) if isinstance(record, Grade) else self._shadow(record)

    def _episode(self, episode: Episode) -> str:
        self._awaited.pop(episode.id, None)
        for name in self._readers.keys() & episode.extra.keys():
            try:
                self._readers[name].check_record(episode)
            except ValueError as error:
                raise InputError(f"{error}.") from error
        stored = self._store.episodes.get(episode.id)
        if stored is None:
            return "added" if self._store.episodes.put(episode) else "forgotten"
        if evolve(stored, next_prompt=None) != episode:
            raise InputError(
                f"another episode has the id {episode.id!r}. A record of the past is never "
                "replaced: give this one an id of its own."
            )
        return "unchanged"

    def _grade(self, grade: Grade) -> str:
        revisions = self._grades.revisions(grade.episode)
        if grade in revisions:
            return "unchanged"
        if any(each.revision == grade.revision for each in revisions):
            raise InputError(
                f"episode {grade.episode!r} has another grade as revision {grade.revision}. To "
                f"change a grade, add it as revision {revisions[-1].revision + 1}."
            )
        self._grades.add(grade)
        return "added"

    def _shadow(self, verdict: ShadowVerdict) -> str:
        if verdict in self._shadows.of_episode(verdict.episode):
            return "unchanged"
        self._shadows.add(verdict)
        return "added"
