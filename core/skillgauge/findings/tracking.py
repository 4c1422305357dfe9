"""Following each finding through a skill's facts: when it opens, and when it closes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from skillgauge.findings.causes import version_before_edit
from skillgauge.findings.preferences import preference_answer, read_preferences
from skillgauge.findings.present import Grades, Present, Shapes
from skillgauge.findings.proofs import read
from skillgauge.findings.refuting import Timed, answer, levels
from skillgauge.findings.tracks import Closed, Track
from skillgauge.findings.trials import SIZES, graded
from skillgauge.kernel.cases import Instruction
from skillgauge.kernel.trials import TRIGGER
from skillgauge.stats.graded import WHOLE_CASE, Graded
from skillgauge.stats.growth import DOUBLE
from skillgauge.store.fact_records import (
    CaseShape,
    Fact,
    Observation,
    Proof,
    Reading,
)
from skillgauge.store.inputs import digest


class Key(NamedTuple):
    """What makes two proofs one finding."""

    target: str
    about: str
    """The kind and the aspect. Empty for a single check, whose kind may change with its proof."""
    case: str = ""
    check: str = ""


class Tracker:
    """Takes a skill's facts in the order of time."""

    def __init__(self, grades: Grades) -> None:
        self._grades = grades
        self._tracks: dict[Key, Track] = {}
        self._suites: dict[str | None, Shapes] = {}
        """The cases of each suite, as they were last seen."""
        self._instructions: tuple[Instruction, ...] = ()
        self._shared_rises: dict[tuple[str, str, str], float] = {}

    def __iter__(self) -> Iterator[Track]:
        return iter(self._tracks.values())

    def add(self, fact: Fact) -> list[Reading | None]:
        """Returns what each of the fact's observations shows."""
        if fact.lists_every_case:
            self._suites[fact.source] = fact.cases
            self._instructions = fact.instructions
        readings = [
            read_preferences(each) if each.setting.pairwise else read(each, self._grades)
            for each in fact.observations
        ]
        proven: set[Key] = set()
        for observation, reading in zip(fact.observations, readings, strict=True):
            for proof in reading.proofs if reading else ():
                if proof.is_of_one_check or not fact.is_partial:
                    proven.add(self._prove(fact, observation, proof, proven))
        for key, track in self._tracks.items():
            if track.target == fact.target:
                self._note_comparisons(track, fact)
                if key not in proven:
                    self._settle(track, fact)
        return readings

    def closing(self, track: Track, present: Present) -> Closed | None:
        """How the finding is closed for a skill with these files and cases. None if it is open."""
        closed = track.closed
        if closed and (closed.how != "fixed" or present.version not in track.broken_in):
            return closed
        if track.is_undone_in(present.version):
            return Closed("fixed", None, "the edit was undone")
        if self.question(track, present) is None:
            first, cases = track.proof.changes[0], self._cases(track, present) or {}
            what = "check" if first.case in cases else "case"
            if track.instruction_in(track.fact.instructions):
                what = "case" if track.instruction_in(self.instructions(present)) else "instruction"
            is_one = track.proof.is_of_one_check
            return Closed(
                "deleted", None, f"its {what} is gone" if is_one else "its checks are gone"
            )
        return None

    def question(self, track: Track, present: Present) -> Proof | None:
        return track.left_in(self._cases(track, present), self.instructions(present))

    def instructions(self, present: Present) -> tuple[Instruction, ...]:
        """The skill's instructions. If they cannot be read, those that were last seen."""
        return self._instructions if present.instructions is None else present.instructions

    def open_tracks(self, present: Present) -> list[Track]:
        return [track for track in self if self.closing(track, present) is None]

    def _cases(self, track: Track, present: Present) -> Shapes | None:
        source = track.fact.source
        if present.source == source and present.cases is not None:
            return present.cases
        return self._suites.get(source)

    def _prove(self, fact: Fact, observation: Observation, proof: Proof, done: set[Key]) -> Key:
        target, is_shared = observation.candidate.target, self._is_shared(observation, proof)
        key = Key(target, f"{'shared' if is_shared else proof.kind} {proof.aspect}")
        if proof.is_of_one_check:
            first = proof.changes[0]
            key = Key(target, "", "" if proof.is_pooled else first.case, first.check)
        if key in done:
            return key
        earlier = self._tracks.get(key) or self._succeeded(key, fact, done)
        track = Track(
            id=digest([key] if is_shared else [fact.skill, key])[:12],
            since=fact.at,
            cause=proof.cause,
            proof=proof,
            fact=fact,
            observation=observation,
            is_shared=is_shared,
            broken_in={fact.version},
            passed_in=version_before_edit(observation, proof, self._grades),
        )
        if earlier and not earlier.closed and _leaves_out_a_case(fact, observation, earlier):
            earlier.broken_in.add(fact.version)
            return key
        if earlier:
            closed = earlier.closed
            is_new = _is_worse(proof, earlier) or earlier.is_asked_otherwise(fact.instructions)
            if closed and closed.how == "accepted" and not is_new:
                return key
            track.id = earlier.id
            if not closed or (closed.how == "fixed" and fact.version in earlier.broken_in):
                track.since = earlier.since
                track.passed_in |= earlier.passed_in
                track.cause = proof.cause if earlier.cause == "unknown" else earlier.cause
                kind = earlier.proof.kind if proof.kind == "fails_now" else proof.kind
                track.proof = evolve(proof, kind=kind, reason=proof.reason or earlier.proof.reason)
            track.broken_in |= earlier.broken_in
        self._tracks[key] = track
        return key

    def _succeeded(self, key: Key, fact: Fact, done: set[Key]) -> Track | None:
        """The finding that goes on under this key: its check was reworded, or was not named."""
        shape = fact.cases.get(key.case)
        for old, track in self._tracks.items() if shape else ():
            is_fixed = track.closed and track.closed.how == "fixed"
            if (
                old[:3] != key[:3]
                or old in done
                or (is_fixed and fact.version not in track.broken_in)
            ):
                continue
            then = track.fact.cases.get(key.case, CaseShape(input="")).checks
            is_gone = shape and old.check in then and old.check not in shape.checks
            if old.check == WHOLE_CASE and track.closed:
                return track  # To accept a case is to accept each of its checks.
            if old.check == WHOLE_CASE or (is_gone and key.check not in (*then, TRIGGER)):
                self._tracks[key] = self._tracks.pop(old)
                return track
        return None

    def _is_shared(self, observation: Observation, proof: Proof) -> bool:
        if proof.aspect not in SIZES or observation.baseline is None:
            return False
        # A later command on fewer skills cannot see what they share.
        models = (observation.baseline.target, observation.candidate.target, proof.aspect)
        if proof.aspect in observation.shared_rises:
            self._shared_rises[models] = observation.shared_rises[proof.aspect]
        before, now = levels(proof.changes)
        return models in self._shared_rises and now < DOUBLE * self._shared_rises[models] * before

    def _note_comparisons(self, track: Track, fact: Fact) -> None:
        for observation in fact.observations:
            if observation.baseline and not observation.obstacle:
                compared = observation.baseline.cases.keys() & observation.candidate.cases.keys()
                checks = {case: set(observation.candidate.cases[case].checks) for case in compared}
                if track.observation.setting.covers(observation.setting):
                    track.has_trials = {**track.has_trials, **checks}

    def _settle(self, track: Track, fact: Fact) -> None:
        present = Present.at(fact)
        is_fixed = bool(track.closed and track.closed.how == "fixed")
        if is_fixed and fact.version not in track.broken_in:
            return
        if track.is_undone_in(fact.version) and not track.closed:
            track.closed = Closed("fixed", fact.at, "the edit was undone")
        elif (proof := self.question(track, present)) is not None:
            if proof.kind == "preference":
                found = preference_answer(track, proof, fact.observations)
            else:
                trials = trials_of(track, fact.observations, self._grades)
                is_same = fact.version == track.fact.version
                # A version that passed is no failure to accept, however old its trials are.
                # To call it accepted would hide the next time that the check breaks.
                counts_older = _accepts(fact, proof) and fact.version not in track.broken_in
                asked = evolve(proof, last_at=0.0) if counts_older else proof
                found = answer(asked, track.rule, trials, is_same_version=is_same)
            if found.state == "refuted" or _is_said_to_refute(fact, track):
                track.broken_in.discard(fact.version)
                track.closed = Closed("fixed", fact.at, found.summary)
                if _lost_a_check(track, fact):
                    track.closed = Closed("deleted", fact.at, "a check of its case is gone")
                elif track.is_asked_otherwise(fact.instructions):
                    track.closed = Closed("deleted", fact.at, "its instruction now asks otherwise")
            elif _accepts(fact, proof) and (is_fixed or not track.closed):
                track.closed = Closed("accepted", fact.at, "")


def _accepts(fact: Fact, proof: Proof) -> bool:
    """With `--case`, only the findings on those cases are accepted."""
    named = {case for each in fact.observations for case in each.candidate.cases}
    is_named = not fact.is_partial or all(change.case in named for change in proof.changes)
    return fact.command == "accept" and is_named


def _leaves_out_a_case(fact: Fact, observation: Observation, track: Track) -> bool:
    """A proof on a few of a finding's cases must not narrow what a fix has to show."""
    proven_on = {change.case for change in track.proof.changes}
    return fact.is_partial and not proven_on <= observation.candidate.cases.keys()


def _is_said_to_refute(fact: Fact, track: Track) -> bool:
    alike = (o for o in fact.observations if o.setting == track.observation.setting)
    return any(each.reading and track.fact.at in each.reading.refutes for each in alike)


def _lost_a_check(track: Track, fact: Fact) -> bool:
    """Whether a case that failed as a whole has become easier to pass."""
    first = track.proof.changes[0]
    then, now = track.fact.cases.get(first.case), fact.cases.get(first.case)
    is_whole = track.proof.is_of_one_check and first.check == WHOLE_CASE
    return bool(is_whole and then and now and set(then.checks) - set(now.checks))


def _is_worse(proof: Proof, accepted: Track) -> bool:
    (_, then), (_, now) = levels(accepted.proof.changes), levels(proof.changes)
    if proof.aspect in SIZES:
        return now >= DOUBLE * then
    return not proof.is_of_one_check and accepted.is_drop(then, now)


def trials_of(track: Track, observations: Sequence[Observation], grades: Grades) -> Timed:
    """The candidates' trials that ask the finding's question: the same input, in its setting."""
    found: dict[str, dict[tuple[float, int], Graded]] = {}
    for observation in observations:
        side = observation.candidate
        if side.target != track.target or not track.observation.setting.covers(observation.setting):
            continue
        for name, case in side.cases.items():
            if (then := track.fact.cases.get(name)) and then.input == case.input:
                # By time and place, since two observations may share trials that have no id here.
                times = [trial.at for trial in case.trials]
                for place, trial in enumerate(case.trials):
                    key = trial.at, times[:place].count(trial.at)
                    found.setdefault(name, {})[key] = graded(case, trial, grades.get(trial.id, {}))
    return {name: [(at, own[at, n]) for at, n in sorted(own)] for name, own in found.items()}
