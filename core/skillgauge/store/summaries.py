"""What each episode came to, read from columns alone: no document and no step is decoded."""

import json
from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple

from attrs import evolve

from skillgauge.kernel.episodes import LOCAL, SUBAGENT, Ending, Grade, Use
from skillgauge.kernel.trials import Usage
from skillgauge.store.database import Database
from skillgauge.store.episodes import Relation, Selection
from skillgauge.store.listings import read_listing

Reaction = Literal["adopted", "corrected", "unknown"]


class Summary(NamedTuple):
    """One episode, with what its subagents did added in. None means not recorded."""

    id: str
    host: str
    conversation: str
    started_at: float
    previous: str | None = None
    model: str | None = None
    host_version: str | None = None
    offered: Mapping[str, int] | None = None
    description_versions: Mapping[str, str] | None = None
    uses: tuple[Use, ...] = ()
    usage: Usage | None = None
    tool_calls: int | None = None
    tool_errors: int | None = None
    ending: Ending = "answered"
    relation: Relation = "new"
    asks: bool = False
    """Whether the last message waits for the user's answer."""
    reaction: Reaction = "unknown"
    has_steps: bool = False


def reaction_to(
    ending: Ending, grade: Grade | None, *, objected: bool, next_corrects: bool | None
) -> Reaction:
    """How the person reacted to an answer.

    Their grade decides, if there is one. An answer that nothing followed is unknown, not adopted.
    """
    if grade and grade.accepted is not None and not grade.needs_regrade:
        return "adopted" if grade.accepted else "corrected"
    if objected or ending in ("interrupted", "rejected"):
        return "corrected"
    # Most hosts record an objection in mid-turn as the next prompt.
    if ending == "unfinished" and next_corrects:
        return "corrected"
    if ending != "answered" or next_corrects is None:
        return "unknown"
    return "corrected" if next_corrects else "adopted"


class Summaries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def select(self, selection: Selection) -> list[Summary]:
        """The selected episodes that a person asked for on this machine, oldest first."""
        database = self._database
        condition, parameters = evolve(selection, environment=LOCAL, subagents=True).sql()
        rows = database.rows(
            f"""SELECT id, host, conversation, started_at, previous, model, host_version, listing,
                    used, tool_calls, tool_errors, ending, relation, asks, objected, run_kind,
                    (SELECT relation = 'correction' FROM episodes WHERE previous = e.id
                     ORDER BY started_at LIMIT 1),
                    EXISTS (SELECT 1 FROM steps WHERE episode = e.id),
                    input_tokens, output_tokens, cache_read_tokens, cache_write_tokens
                FROM episodes e WHERE {condition} AND relation IS NOT NULL
                ORDER BY started_at, run_kind, id""",
            parameters,
        )
        stored = database.rows("SELECT id, assets FROM listings")
        with database.decoding():
            listings = {number: read_listing(text) for number, text in stored}
        grades = self._grades()
        summaries: list[Summary] = []
        latest: dict[str, int] = {}
        for row in rows:
            listing, used, calls, errors, ending, relation, asks, objected = row[7:15]
            run_kind, next_corrects, has_steps, *tokens = row[15:]
            grade = grades.get(row[0])
            summary = Summary._make(
                (
                    *row[:7],
                    *listings.get(listing, (None, None)),
                    tuple(Use(*use) for use in database.parsed(used)) if used else (),
                    None if tokens[0] is None else Usage(*tokens),
                    *(calls, errors, ending, relation, bool(asks)),
                    reaction_to(ending, grade, objected=objected, next_corrects=next_corrects),
                    bool(has_steps),
                )
            )
            if run_kind != SUBAGENT:
                latest[summary.conversation] = len(summaries)
                summaries.append(summary)
            elif (place := latest.get(summary.conversation)) is not None:
                summaries[place] = _with_delegated(summaries[place], summary)
        return summaries

    def prompts(self, ids: Collection[str]) -> dict[str, str]:
        return self._field("prompt", ids)

    def folders(self, ids: Collection[str]) -> dict[str, str | None]:
        return self._field("folder", ids)

    def _field(self, name: str, ids: Collection[str]) -> dict[str, Any]:
        rows = self._database.rows(
            """SELECT id, json_extract(document, ?) FROM episodes
               WHERE id IN (SELECT value FROM json_each(?))""",
            [f"$.{name}", json.dumps(list(ids))],
        )
        return dict(rows)

    def revision(self) -> str:
        """A text that changes when an episode is added, grows, is graded, forgotten or pruned."""
        unlabelled = f"episodes WHERE relation IS NULL AND environment = '{LOCAL}'"
        counted = ("episodes", "grades", "forgotten", "steps", unlabelled)
        counts = ", ".join(f"(SELECT count(*) FROM {table})" for table in counted)
        [row] = self._database.rows(f"SELECT (SELECT max(rowid) FROM episodes), {counts}")
        return " ".join(map(str, row))

    def _grades(self) -> dict[str, Grade]:
        sql = (
            "SELECT episode, document, max(revision) FROM grades WHERE shadow = 0 GROUP BY episode"
        )
        rows = self._database.rows(sql)
        return {episode: self._database.record(text, Grade) for episode, text, _ in rows}


def _with_delegated(own: Summary, delegated: Summary) -> Summary:
    def added(first: int | None, second: int | None) -> int | None:
        return None if first is None or second is None else first + second

    return own._replace(
        uses=own.uses + delegated.uses,
        usage=own.usage and own.usage + (delegated.usage or Usage()),
        tool_calls=added(own.tool_calls, delegated.tool_calls),
        tool_errors=added(own.tool_errors, delegated.tool_errors),
    )
