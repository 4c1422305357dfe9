"""Asking again what each open finding is about, so that a mended one is seen to be fixed."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from attrs import evolve

from skillgauge.findings.present import Present, shown
from skillgauge.findings.refuting import answer
from skillgauge.findings.tracking import Tracker, trials_of
from skillgauge.findings.tracks import Track
from skillgauge.kernel import Case, Mode
from skillgauge.stats.verdicts import MAX_CASE_TRIALS, MIN_REPEATS
from skillgauge.store.fact_records import Proof, Setting
from skillgauge.study import Lane, PlannedArm, Session, with_cases
from skillgauge.study.comparison import is_given_up
from skillgauge.study.examination import Examination, setting_of
from skillgauge.study.rivals import installed_rivals
from skillgauge.study.standings import Standings


class _Question(NamedTuple):
    track: Track
    proof: Proof
    lanes: dict[str, Lane]
    """Where each of its cases is asked."""


def open_tracks(session: Session, examination: Examination) -> list[tuple[Track, Proof]]:
    """The skill's open findings on every target, each with what is left of its proof."""
    subject, store = examination.subject, session.context.store
    standing = examination.standing()
    if not (standing.findings or standing.model_findings or standing.elsewhere):
        return []
    tracker = Tracker(store.rulings.all())
    for fact in Standings(store).facts(subject.identity):
        tracker.add(fact)
    present = Present(
        subject.snapshot.fingerprint, subject.shapes, subject.source, subject.instructions
    )
    tracks = tracker.open_tracks(present)
    return [(track, proof) for track in tracks if (proof := tracker.question(track, present))]


def trials_behind(tracks: Sequence[tuple[Track, Proof]]) -> set[int]:
    return {trial for _, proof in tracks for trial in proof.trials}


class FollowUp:
    """A follow-up uses those of the study's `lanes` that ask the same question, and adds more."""

    def __init__(
        self,
        session: Session,
        examination: Examination,
        mode: Mode,
        tracks: Sequence[tuple[Track, Proof]],
        lanes: Sequence[Lane] = (),
    ) -> None:
        self._session, self._examination = session, examination
        self._model, self._mode, self._lanes = examination.model, mode, list(lanes)
        self._own: list[Lane] = []
        self._questions = [
            _Question(track, proof, self._lanes_for(track, proof))
            for track, proof in tracks
            if track.target == examination.target and proof.kind != "preference"
        ]

    async def plan(self) -> list[PlannedArm]:
        repeats, rows = self._session.options.repeats, []
        for lane in self._own:
            own, *judges = await self._session.plan(
                lane, repeats or MIN_REPEATS, repeats or MAX_CASE_TRIALS
            )
            rows += [evolve(own, purpose="open findings"), *judges]
        return rows

    async def first_rounds(self) -> dict[Lane, float]:
        """The mean trials of a case that each lane needs before a fix can show."""
        if not self._questions:
            return {}
        for lane in self._lanes:
            await lane.load_stored()
        return {
            lane: fmean(max(own.get(case, 0), lane.attempts(case), 1) for case in lane.results)
            for lane, own in self._lacking().items()
        }

    async def take(self) -> None:
        """Take the trials. Call it before the study measures, so that its result counts them."""
        repeats = self._session.options.repeats
        wanted: dict[Lane, dict[str, int]] = {}
        for question in self._questions:
            for case, lane in question.lanes.items():
                wanted.setdefault(lane, {})[case] = repeats or 1
        while wanted:
            await self._session.fill_cases(wanted)
            wanted = {} if repeats else self._lacking()

    def record(self) -> None:
        for lane in self._own:
            self._examination.measured(lane, lane.results, is_follow_up=True)

    def _lacking(self) -> dict[Lane, dict[str, int]]:
        examination, grades = self._examination, self._session.context.store.rulings.all()
        seen = [examination.observation_of(lane, lane.results) for lane in self._lanes]
        wanted: dict[Lane, dict[str, int]] = {}
        # An alias may have turned out to mean another model.
        for track, proof, lanes in (
            q for q in self._questions if q.track.target == examination.target
        ):
            is_same = track.fact.version == examination.subject.snapshot.fingerprint
            trials = trials_of(track, seen, grades)
            for case, more in answer(
                proof, track.rule, trials, is_same_version=is_same
            ).wanted.items():
                if (lane := lanes.get(case)) and not (lane.stopped or is_given_up(lane, case)):
                    own = wanted.setdefault(lane, {})
                    own[case] = max(own.get(case, 0), lane.attempts(case) + more)
        return {} if any(lane.stopped for lane in self._lanes) else wanted

    def _lanes_for(self, track: Track, proof: Proof) -> dict[str, Lane]:
        setting, named = track.observation.setting, self._session.options.case_ids
        inputs = {
            change.case: shape.input
            for change in proof.changes
            if (shape := track.fact.cases.get(change.case)) and (change.case in named or not named)
        }

        def found() -> dict[str, Lane]:
            return {
                case: lane
                for lane in reversed(self._lanes)
                if setting.covers(setting_of(lane))
                for case in inputs.keys() & lane.inputs.keys()
                if shown(lane.inputs[case]) == inputs[case]
            }

        missing = {case: inputs[case] for case in inputs.keys() - found().keys()}
        if missing and (cases := list(self._cases(track, missing))):
            self._add_lane(setting, cases)
        return found()

    def _cases(self, track: Track, inputs: dict[str, str]) -> Iterator[Case]:
        """Each case as it is, or as it was if its input was edited."""
        session, subject = self._session, self._examination.subject
        shapes = subject.shapes or {}
        same = {case for case in inputs if case in shapes and shapes[case].input == inputs[case]}
        ready = [case for case in subject.suite if case.id in same]
        if inputs.keys() - same:
            stored = session.context.store.facts.kept_cases(track.fact.suite)
            earlier = [evolve(c, blocker=None) for c in stored if c.id in inputs.keys() - same]
            ready += with_cases(session, subject, earlier, [self._model]).suite
        is_choice = track.observation.setting.choice_only
        grading = session.grading(subject.name, choice_only=is_choice)
        return (case for case in ready if not case.blocker and grading.can_grade(case))

    def _add_lane(self, setting: Setting, cases: Sequence[Case]) -> None:
        session, subject, mode = (
            self._session,
            self._examination.subject,
            setting.mode or self._mode,
        )
        if mode not in session.connection(self._model).modes:
            return
        arm = subject.arm(self._model, mode)
        if setting.choice_only:
            arm = evolve(arm, choice_only=True, doubt=None)
        if setting.among_rivals:
            installed = installed_rivals(session, self._model)
            arm = evolve(arm, rivals=tuple(each for each in installed if each.name != subject.name))
        self._own.append(lane := session.lane(arm, cases))
        self._lanes.append(lane)
