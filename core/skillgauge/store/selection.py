"""Which of the store's rows an export holds. By default, none made from the user's history."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from skillgauge.kernel import Case
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.store.archive import is_played_answer, judged_trial
from skillgauge.store.database import Database
from skillgauge.store.facts import Facts, FiledFact, mined_in
from skillgauge.store.inputs import case_inputs
from skillgauge.store.reports import LeftOut
from skillgauge.store.revisions import revisions_of

_OURS = "asset IN (SELECT value FROM json_each(?))"
_DISMISSED = "asset IN (SELECT 'dismissed/' || value FROM json_each(?))"
_CONTROLS = """asset = '' AND instr(setup, '"asks": "judge"')"""


class Rows(NamedTuple):
    cases: set[int]
    trials: set[int]
    studies: set[int]


def select_rows(
    database: Database, assets: Sequence[str], *, with_history: bool
) -> tuple[Rows, LeftOut]:
    def ids(source: str) -> set[int]:
        return {
            row for (row,) in database.rows(f"SELECT rowid FROM {source}", [json.dumps(assets)])
        }

    every = Rows(
        ids(f"cases WHERE {_OURS}") | (ids(f"cases WHERE {_DISMISSED}") if with_history else set()),
        ids(f"trials WHERE {_OURS} OR {_CONTROLS}"),
        ids(f"studies WHERE {_OURS}"),
    )
    # `history forget` could not find these in another store, so they never leave.
    quoting = ids(f"trials WHERE {_OURS} AND input IN (SELECT input FROM quotes)")
    every.trials.difference_update(quoting)
    private = Rows(set(), set(), set())
    for asset in () if with_history else assets:
        _add_private(database, asset, private)
    if revised := revisions_of(database, private.studies).trials:
        sql = "SELECT id, setup, input FROM trials WHERE instr(setup, '\"asks\"')"
        answers = (n for n, *asked in database.rows(sql) if judged_trial(*asked) in revised)
        private.trials.update(revised, answers)
    private.trials.intersection_update(every.trials)
    chosen = Rows(*(own - withheld for own, withheld in zip(every, private, strict=True)))
    return chosen, LeftOut(*map(len, private))


def mined_suites(database: Database, trials: Collection[int]) -> Iterator[str]:
    """The digests of the suites by which `history forget` finds these trials."""
    sql = "SELECT DISTINCT input FROM trials WHERE id IN (SELECT value FROM json_each(?))"
    shown = {each.partition(".")[0] for (each,) in database.rows(sql, [json.dumps([*trials])])}
    sql = "SELECT digest, cases FROM suites WHERE instr(cases, json_quote(?))"
    for digest, text in database.rows(sql, [PROVENANCE]):
        mined = [*filter(_is_mined, database.record(text, tuple[Case, ...]))]
        if any(each.partition(".")[0] in shown for each in case_inputs(mined).values()):
            yield digest


def select_facts(facts: Facts, assets: Sequence[str], *, with_history: bool) -> list[FiledFact]:
    chosen = []
    for asset in assets:
        filed = facts.named([asset])
        mined = () if with_history else mined_in(each.fact for each in filed)
        for each in filed:
            fact = each.fact.without(mined)
            if fact.in_vain and not with_history:  # Its note may quote a mined draft.
                fact = evolve(fact, note="no draft was kept. --fresh tries again")
            chosen.append(each._replace(fact=fact))
    return chosen


def _add_private(database: Database, asset: str, private: Rows) -> None:
    """A trial does not say which case it is of, so only those of a known, written case leave."""
    sql = "SELECT rowid, asset, document FROM cases WHERE asset IN (?1, 'dismissed/' || ?1)"
    stored = [(n, of, database.record(text, Case)) for n, of, text in database.rows(sql, [asset])]
    sql = """SELECT digest, cases FROM suites
             WHERE digest IN (SELECT suite FROM studies WHERE asset = ?)"""
    suites = {d: database.record(text, tuple[Case, ...]) for d, text in database.rows(sql, [asset])}
    groups = [*suites.values(), [case for _, _, case in stored]]
    mined = {case.id for cases in groups for case in cases if _is_mined(case)}
    if not (mined or database.value("SELECT 1 FROM shadows WHERE subject = ?", [asset])):
        return
    private.cases.update(row for row, of, case in stored if of == asset and _is_mined(case))

    written = {each for cases in groups for each in _written_inputs(cases)}
    sql = "SELECT id, setup, input FROM trials WHERE asset = ? ORDER BY id"
    for trial, setup, asked in database.rows(sql, [asset]):
        if (subject := judged_trial(setup, asked)) is not None:
            is_private = subject in private.trials or not subject
        elif is_played_answer(setup):
            is_private = False  # One for a mined case quotes its episodes, and is left out already.
        else:  # A drafter's or a repair's question may quote any case, and is in no suite.
            is_private = asked not in written
        if is_private:
            private.trials.add(trial)

    sql = "SELECT id, suite, how, ifnull(result, '') FROM studies WHERE asset = ?"
    for study, suite, how, result in database.rows(sql, [asset]):
        arms = database.parsed(how).get("trials", {}).values()
        used = {trial for arm in arms for trials in arm.values() for trial in trials}
        # A result also names the drafts that were tried and dropped.
        names_one = any(json.dumps(name) in result for name in mined)
        if names_one or used & private.trials or any(map(_is_mined, suites[suite])):
            private.studies.add(study)


def _is_mined(case: Case) -> bool:
    return PROVENANCE in case.extra


def _written_inputs(cases: Sequence[Case]) -> Iterator[str]:
    inputs = case_inputs(cases)
    return (inputs[case.id] for case in cases if not _is_mined(case))
