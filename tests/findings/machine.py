"""A user who does anything in any order. After each step, every command must match the model."""

import functools
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import hypothesis
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from findings.model import INSTRUCTION, RATE, Baseline, Ledger, Question, Study
from findings.world import (
    ALIAS,
    ANSWERS,
    CASES,
    CHOICE,
    HABITS,
    HINT,
    HOST,
    JUDGED,
    LINE,
    TOLD,
    WORDS,
    Arm,
    Case,
    Release,
    Skill,
    Version,
    World,
)
from skillgauge import ReplayOptions
from skillgauge.kernel import Target
from support.reading import Reader

FAULTS = st.sampled_from([*WORDS, *HABITS, "alpha", JUDGED, TOLD, TOLD])
SOME_FAULTS = st.frozensets(FAULTS, max_size=2)
INDEX = st.integers(0, 5)
"""Counts back from the newest of some things, and goes round."""
CASE = st.sampled_from(list(CASES))
RARELY = st.sampled_from([False, False, False, True])
STEPS_A_HISTORY = 40
SKIPPED = object()


def step(weight=1, **strategies):
    """Make a method a step. It may return `SKIPPED`, and is then not counted."""

    def decorate(method):
        @functools.wraps(method)
        def taken(self, *args, **kwargs):
            given = [*map(repr, args), *(f"{name}={each!r}" for name, each in kwargs.items())]
            self.steps.append(f"user.{method.__name__}({', '.join(given)})")
            if method(self, *args, **kwargs) is SKIPPED:
                self.steps.pop()
                return
            self.tally["step", method.__name__] += 1
            self.verify()

        taken.weight, taken.strategies = weight, strategies
        return taken

    return decorate


def pick(things, index):
    things = list(things)
    return things[-1 - index % len(things)]


class User:
    """Takes each step in the world and in the model. A plain test can call the steps too."""

    def __init__(self, root, tally=None, *, asks_all=True):
        """Without `asks_all`, only `status` is asked after every step."""
        self._asks_all = asks_all
        self.world = World(root)
        self.gauge = self.world.gauge
        self.tally = Counter() if tally is None else tally
        self.steps = []
        self.ledgers = {}
        self._versions = defaultdict(list)
        self._last_studied = {}
        self._hosts_of = defaultdict(set)
        self._was_pruned = self._is_overruled = False
        self._switched_at = 0
        self._open = {}
        self._install("greet")
        self.gauge.bump_model()

    # Skills

    @step(7, fault=st.none() | FAULTS, skill=INDEX)
    def edit(self, fault=None, skill=0):
        """Break or mend one thing, or with no fault change nothing that matters."""
        version = self._skill(skill).version
        faults = version.faults ^ {fault} if fault else version.faults
        return self._change(skill, version._replace(faults=faults, remark=len(self.steps)))

    @step(2, line=st.sampled_from([LINE, f"{LINE}.", ""]), skill=INDEX)
    def set_line(self, line, skill=0):
        """Give the instruction's line a full stop, delete it, or put it back."""
        return self._change(skill, self._skill(skill).version._replace(line=line))

    @step(skill=INDEX)
    def drop_or_restore_instruction(self, skill=0):
        own = self._skill(skill)
        own.has_instruction = not own.has_instruction
        self.world.write(own)

    @step(3, skill=INDEX)
    def mend(self, skill=0):
        name = self._skill(skill).version.name
        return self._change(skill, Version(name, remark=len(self.steps)))

    @step(6, back=INDEX, skill=INDEX)
    def revert(self, back=0, skill=0):
        own = self._skill(skill)
        if not self._versions[own]:
            return SKIPPED
        return self._change(skill, pick(self._versions[own], back)._replace(name=own.version.name))

    @step(
        2, name=st.sampled_from(["greet", "hail", "salute"]), folder_too=st.booleans(), skill=INDEX
    )
    def rename(self, name, folder_too=True, skill=0):
        own = self._skill(skill)
        folder = name if folder_too else own.folder
        return self._change(skill, own.version._replace(name=name), folder=folder)

    @step(2, shelf=st.integers(0, 2), skill=INDEX)
    def move(self, shelf, skill=0):
        return self._change(skill, self._skill(skill).version, shelf=shelf)

    @step()
    def add_twin(self):
        """Install another skill of the same name."""
        if len(self.ledgers) == 2:
            return SKIPPED
        return self._install(self._skill(0).version.name)

    # Cases

    @step(2, case=CASE, ending=st.sampled_from(["", ".", HINT]), skill=INDEX)
    def edit_prompt(self, case, ending, skill=0):
        old = self._skill(skill).cases.get(case)
        return self._set_case(skill, case, old and old._replace(ending=ending))

    @step(2, case=CASE, skill=INDEX)
    def delete_or_restore_case(self, case, skill=0):
        whole = Case(frozenset((word, False) for word in CASES[case]))
        return self._set_case(skill, case, None if case in self._skill(skill).cases else whole)

    @step(2, word=st.sampled_from(WORDS[:-1]), skill=INDEX)
    def delete_or_restore_check(self, word, skill=0):
        return self._set_check(skill, word, lambda was: False if was is None else None)

    @step(2, word=st.sampled_from(WORDS[:-1]), skill=INDEX)
    def reword_check(self, word, skill=0):
        return self._set_check(skill, word, lambda was: None if was is None else not was)

    # Models and the host

    @step(2, faults=SOME_FAULTS, behind_alias=st.booleans())
    def release_model(self, faults=(), behind_alias=False):
        name = f"m{len(self.world.models)}"
        self.world.models[name] = Release(name, frozenset(faults))
        if behind_alias:
            self.world.aliased = name
        self._use(ALIAS if behind_alias else name)

    @step(3, model=INDEX)
    def switch_model(self, model):
        self._use(pick(self._live(), model))

    @step(model=INDEX)
    def retire_model(self, model):
        spare = [
            m for m in self._live() if m not in (ALIAS, self.world.aliased, self.world.setting)
        ]
        return self.world.retired.add(pick(spare, model)) if spare else SKIPPED

    @step(faults=st.frozensets(FAULTS, max_size=1))
    def update_host(self, faults=()):
        self.world.host = Release(f"1.{len(self.steps)}", frozenset(faults))

    # Commands

    @step(9, skill=INDEX, baseline=st.none() | st.none() | INDEX, fresh=RARELY, if_changed=RARELY)
    def check(self, skill=0, baseline=None, fresh=False, if_changed=False):
        own, study = self._begin(skill)
        ledger, arm, old = self.ledgers[own], study.arm, self._other_model(baseline)
        report = self.gauge.check(
            self.world.path(own),
            baseline=old and f"{HOST}:{old.name}",
            if_changed=if_changed,
            sandbox_if_any=False,
            options=_options(fresh=fresh),
        )
        if not report.assets:
            # An update of the host alone is no reason for a check.
            assert ledger.last_check[:2] == arm[:2], "--if-changed missed a change"
            return
        self._last_studied[own] = (own.version, {"shelf": own.shelf, "folder": own.folder})
        named = old and self._named_baseline(own, arm._replace(model=old))
        baselines = [
            each for old in ledger.baselines_of_check(arm) for each in self._replayed(own, old, arm)
        ]
        ledger.retry(arm, ANSWERS | CHOICE, in_any_wording=True)
        shown = _shown(*report.assets)
        ledger.compare(study, [named] if named else baselines, ANSWERS | CHOICE, shown)
        assert named or report.assets[0].findings or not ledger.has_lost_a_check(arm)
        ledger.checked(arm, old and arm._replace(model=old))
        self._verify_report(own, arm, report)

    @step(2, baseline=INDEX, skill=INDEX, fresh=RARELY)
    def audit(self, baseline=0, skill=0, fresh=False):
        if not (old := self._other_model(baseline)):
            return SKIPPED
        own, study = self._begin(skill)
        report = self.gauge.audit(**self._arguments(own, old), options=_options(fresh=fresh))
        named = self._named_baseline(own, study.arm._replace(model=old))
        self.ledgers[own].retry(study.arm, ANSWERS | CHOICE, in_any_wording=True)
        self.ledgers[own].compare(study, [named], ANSWERS, _shown(*report.assets))
        return self._verify_report(own, study.arm, report)

    @step(baseline=INDEX, skill=INDEX)
    def triggers(self, baseline=0, skill=0):
        if not (old := self._other_model(baseline)):
            return SKIPPED
        own, study = self._begin(skill)
        self.gauge.triggers(**self._arguments(own, old), options=ReplayOptions(yes=True))
        named = self._named_baseline(own, study.arm._replace(model=old))
        self.ledgers[own].retry(study.arm, CHOICE, in_any_wording=False)
        [row] = (r for r in self.gauge.status().assets if r.path == str(self.world.path(own)))
        return self.ledgers[own].compare(study, [named], CHOICE, _shown(row))

    @step(skill=INDEX, deep=st.booleans())
    def run(self, skill=0, deep=False):
        own, study = self._begin(skill)
        options = _options(fresh=True, repeats=6) if deep else _options()
        self.gauge.run(**self._arguments(own), options=options)
        self.ledgers[own].runs.append(study)
        self.ledgers[own].see_what_was_undone(study.arm)
        if deep:
            self.ledgers[own].retry(study.arm, ANSWERS, in_any_wording=False)

    @step(skill=INDEX)
    def accept(self, skill=0):
        own, study = self._begin(skill)
        self.gauge.accept_baseline(**self._arguments(own), options=_options())
        self.ledgers[own].retry(study.arm, ANSWERS, in_any_wording=False)
        self.ledgers[own].accept(study)

    @step(2)
    def grade_or_take_back(self):
        """Overrule the judge on every trial that it failed, or take all those grades back."""
        if self._was_pruned and not self._is_overruled:
            return SKIPPED  # A deleted trial cannot be graded.
        self._is_overruled = not self._is_overruled
        self.world.overrule_judge(True if self._is_overruled else None)
        for ledger in self.ledgers.values():
            ledger.is_overruled = self._is_overruled
        return None

    @step()
    def prune(self):
        self.gauge.prune_store(older_than_days=0)
        self._was_pruned = True

    @step(into_new_store=st.booleans())
    def export_and_import(self, into_new_store=True):
        if not self._last_studied:
            return SKIPPED
        file = self.world.root / f"export-{len(self.steps)}.gz"
        self.gauge.export_store(file)
        if into_new_store:
            shutil.rmtree(self.world.root / "store")
            self.gauge.bump_model()
            self._switched_at = 0
        return self.gauge.import_store(file)

    @step()
    def ask_every_reader(self):
        """Change nothing. `verify` then asks `regress`, `model check` and the hook."""

    @step(skill=INDEX)
    def view(self, skill=0):
        name = self._skill(skill).version.name
        namesakes = [row for row in self.gauge.status().assets if row.name == name]
        with self.gauge.view(port=0) as url:
            reader = Reader(url)
            pages = [*map(reader.page, reader.page(f"/skills/?q={name}").links("/skill/"))]
        shown = {(page.verdict, page.markup.count('class="card finding "')) for page in pages}
        assert shown >= {(row.verdict, len(row.findings)) for row in namesakes}

    # What must hold

    def verify(self):
        status = self.gauge.status()
        rows = {row.path: row for row in status.assets}
        for own, ledger in self.ledgers.items():
            row = rows[str(self.world.path(own))]
            _verify_row(row, ledger, self._target_in_use(ledger))
            self._verify_history(own, row)
        assert (status.outcome == "finding") == any(
            row.verdict in ("degraded", "failing") for row in status.assets
        )
        if self._asks_all or "ask_every_reader" in self.steps[-1]:
            self._verify_readers(rows)

    def _target_in_use(self, ledger):
        # Which trials of the alias are left after pruning and imports is not modelled.
        with self.gauge.stored() as stored:
            meant = stored.context.store.trials.served_since(
                Target("scripted", self.world.setting), 0
            )
        return ledger.target_in_use(self.world.setting, meant, self._switched_at)

    def _verify_readers(self, rows):
        expected = {path: _standing(row) for path, row in rows.items()}
        for report in (self.gauge.regress(list(rows)), self.gauge.check_model()):
            assert {row.path: _standing(row) for row in report.assets} == expected
        hook = self.gauge.check(if_changed=True, options=ReplayOptions(dry_run=True))
        for row in hook.skipped:
            assert _standing(row) == expected[row.path]

    def _verify_report(self, own, arm, report):
        [row] = report.assets
        _verify_row(row, self.ledgers[own], arm.model.name)
        assert report.outcome == "finding" or not row.findings

    def _verify_history(self, own, row):
        """An open finding keeps its id and date, and the report says how one closed."""
        ledger, before = self.ledgers[own], self._open.get(own, {})
        now = self._open[own] = defaultdict(set)
        for key in before.keys() & ledger.undecided():
            del before[key]
        for finding in (*row.findings, *row.other_findings):
            if _key(finding) not in ledger.undecided():
                now[_key(finding)].add((finding.id, finding.since))
                assert finding.cause in ledger.findings[_key(finding)].causes, finding
        for key in now.keys() & before.keys():
            assert now[key] & before[key], f"{key} has a new id or date"
        for key in now.keys() - before.keys():
            self.tally["opened", _kind(key[1])] += 1
        for key in before.keys() - now.keys():
            way = ledger.state(*key)
            self.tally["closed", way or "overruled"] += 1
            if way and key[0] == self._target_in_use(ledger):
                told = {each.closed for each in row.closed_findings if _key(each) == key}
                assert way in told, f"{key} was {way}, and the report says {told}"

    # Helpers

    def _skill(self, index):
        return pick(self.ledgers, index)

    def _install(self, name):
        skill = Skill(len(self.ledgers), Version(name), name)
        self.ledgers[skill] = Ledger(skill)
        self.world.skills.append(skill)
        self.world.write(skill)

    def _change(self, index, version, **place):
        own = self._skill(index)
        now = {"shelf": own.shelf, "folder": own.folder} | place
        if not _is_recognisable(*self._last_studied.get(own, (version, now)), version, now):
            return SKIPPED
        if version == own.version and place.items() <= vars(own).items():
            return SKIPPED
        self._versions[own].append(own.version)
        return self.world.relocate(own, version=version, **place)

    def _set_case(self, index, name, case):
        own = self._skill(index)
        cases = {key: each for key, each in (own.cases | {name: case}).items() if each}
        if cases == own.cases or not cases:
            return SKIPPED
        own.cases = cases
        return self.world.write(own)

    def _set_check(self, index, word, change):
        """`change` maps whether the check is reworded to its next state. None is no check."""
        [name] = [name for name, words in CASES.items() if word in words]
        if not (case := self._skill(index).cases.get(name)):
            return SKIPPED
        checks = dict(case.checks) | {word: change(dict(case.checks).get(word))}
        kept = frozenset(each for each in checks.items() if each[1] is not None)
        return self._set_case(index, name, case._replace(checks=kept))

    def _live(self):
        return [ALIAS, *(name for name in self.world.models if name not in self.world.retired)]

    def _other_model(self, index):
        today = self.world.served(self.world.setting).name
        others = [name for name in self._live()[1:] if name != today]
        return self.world.models[pick(others, index)] if others and index is not None else None

    def _use(self, name):
        if name != self.world.setting:
            self.world.setting, self._switched_at = name, len(self.steps)
            self.gauge.bump_model()

    def _begin(self, index):
        """Start a command that takes trials on the host's model."""
        if self._is_overruled:
            self.grade_or_take_back()  # Or new trials would be graded unlike the stored ones.
        own, world = self._skill(index), self.world
        arm = Arm(own.version, world.served(world.setting), world.host)
        self._hosts_of[own, *arm[:2]].add(arm.host)
        return own, Study(world.setting, arm, len(self.steps))

    def _arguments(self, own, baseline=None):
        self._last_studied[own] = (own.version, {"shelf": own.shelf, "folder": own.folder})
        old = {"baseline": f"{HOST}:{baseline.name}"} if baseline else {}
        return {"paths": self.world.path(own), "model": f"{HOST}:{self.world.setting}", **old}

    def _named_baseline(self, own, arm):
        hosts = self._hosts_of[own, *arm[:2]]
        hosts.add(self.world.host)
        return Baseline(tuple(arm._replace(host=host) for host in hosts))

    def _replayed(self, own, old, arm):
        """An earlier check as it was stored, and if it can be, as it is replayed today."""
        yield Baseline((old,), is_sure=False)
        if old.model != arm.model:
            is_live = old.model.name not in self.world.retired
            yield self._named_baseline(own, old)._replace(is_sure=is_live)
        elif old.version != arm.version:
            self._hosts_of[own, *old[:2]].add(arm.host)
            yield Baseline((old._replace(host=arm.host),))


STEPS = {name: each for name, each in vars(User).items() if hasattr(each, "weight")}


def _is_recognisable(was, then, version, now):
    """Whether a skill can still be told to be the one that was last studied."""
    same_name, same_place = was.name == version.name, then == now
    same_body = (was.faults - CHOICE, was.remark) == (version.faults - CHOICE, version.remark)
    same_body &= was.line == version.line
    same_description = was.faults & CHOICE == version.faults & CHOICE
    is_near = (same_name or same_place) and same_description
    return (same_name and same_place) or same_body or is_near


def _options(**more):
    return ReplayOptions(judges=f"{HOST}:judge", mode="loaded", yes=True, **more)


def _key(finding):
    """The product's finding, in the model's terms."""
    if finding.instruction:
        question = INSTRUCTION
    elif words := [word for word in WORDS if word in (finding.check or "")]:
        question = Question(words[0], finding.case)
    elif finding.kind in ("choice", "fails_now"):
        is_eager = finding.case == "miss" or "near miss" in finding.summary
        question = Question("eager") if is_eager else Question("shy", finding.case)
    else:
        question = {"rate": RATE, "tokens": Question("wordy")}[finding.kind]
    return finding.target.removeprefix(f"{HOST}:"), question


def _kind(question):
    kinds = {"shy": "choice", "eager": "choice", "wordy": "tokens", TOLD: "instruction"}
    return kinds.get(question.fault, "check" if question.case else "rate")


def _shown(row):
    return {_key(finding): finding for finding in (*row.findings, *row.other_findings)}


def _standing(row):
    return row.verdict, sorted((each.id, each.since, each.cause) for each in row.findings)


def _verify_row(row, ledger, target):
    either = ledger.undecided()
    shown = {*map(_key, row.findings)} - either, {*map(_key, row.other_findings)} - either
    here = {key for key in ledger.open() - either if key[0] == target}
    expected = here, ledger.open() - either - here
    assert shown == expected, f"On {target} and elsewhere, {shown} are open, and not {expected}"
    states = [each.state for each in row.instructions]
    if not (ledger.skill.has_instruction and ledger.skill.version.line):
        assert states == ["stale"] * ledger.skill.has_instruction
    else:
        assert (states == ["broken"]) == ((target, INSTRUCTION) in here)
    kinds = {each.kind for each in row.findings}
    if kinds:
        assert row.verdict == ("failing" if kinds == {"fails_now"} else "degraded")
    else:
        assert row.verdict != "degraded"


def _any_step():
    """One strategy for all steps. Separate rules would be equally likely, and often left out."""
    names = [name for name, each in STEPS.items() for _ in range(each.weight)]
    return st.sampled_from(names).flatmap(
        lambda name: st.tuples(st.just(name), st.fixed_dictionaries(STEPS[name].strategies))
    )


def explore(folder, tally, seed, histories, **options):
    """Play random histories, with their stores in `folder`. `tally` counts what happens."""

    @hypothesis.seed(seed)
    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            tally["history", ""] += 1
            self.user = User(Path(tempfile.mkdtemp(dir=folder)), tally, **options)

        @rule(step=_any_step())
        def take(self, step):
            try:
                getattr(self.user, step[0])(**step[1])
            except Exception as error:
                error.add_note("; ".join(self.user.steps))
                raise

        def teardown(self):
            shutil.rmtree(self.user.world.root)

    settings = hypothesis.settings(
        max_examples=histories,
        stateful_step_count=STEPS_A_HISTORY,
        phases=[hypothesis.Phase.generate],  # Shrinking takes many minutes.
        suppress_health_check=list(hypothesis.HealthCheck),
        report_multiple_bugs=False,
        database=None,
        deadline=None,
    )
    run_state_machine_as_test(Machine, settings=settings)
