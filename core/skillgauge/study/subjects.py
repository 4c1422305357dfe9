"""The skills that a study is about, each with its snapshot and the cases worth replaying."""

import os
from collections.abc import Callable, Container, Sequence
from functools import cached_property
from pathlib import Path

from attrs import evolve, field, frozen

from skillgauge.discovery.assets import Asset
from skillgauge.discovery.installed import installed_skills
from skillgauge.discovery.lineage import Identity, note_place
from skillgauge.discovery.snapshots import take_snapshot
from skillgauge.findings.present import Shapes, shapes_of
from skillgauge.kernel.assets import SUITE_FOLDER, Snapshot
from skillgauge.kernel.cases import Case, Instruction
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.reports import count
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Mode
from skillgauge.replay.arms import Arm
from skillgauge.replay.options import Context
from skillgauge.replay.session import Session
from skillgauge.store.places import hidden
from skillgauge.study.asset_paths import (
    as_trials_get_it,
    find_assets,
    is_emptied,
    suite_paths,
    with_lacking_skills_noted,
)
from skillgauge.study.attaching import attached
from skillgauge.study.copies import WithCases, without_copies
from skillgauge.study.skipped_cases import why_nothing_runs
from skillgauge.study.standings import Standings
from skillgauge.suites.gaps import Provision, doubt_about, gap_in
from skillgauge.suites.instructions import has_instruction_file, instructions_of, located
from skillgauge.suites.loading import (
    instruction_faults,
    require_sound,
    standalone_cases,
    stored_beside,
    unrunnable_checks,
    unrunnable_warnings,
)
from skillgauge.suites.needs import Outline


@frozen(kw_only=True)
class Subject:
    """A skill to study, with its snapshot and the cases that can run."""

    path: Path
    snapshot: Snapshot
    """The skill's snapshot. For a standalone suite, it has only a name."""
    suite: tuple[Case, ...] = ()
    """The cases that are ready to run, gradable or not."""
    gradable: tuple[Case, ...] = ()
    ungraded_criteria: int = 0
    fault: str | None = None
    """Why its suite cannot be read."""
    doubt: str | None = None
    """Something that the skill may need and its trials lack, and how to supply it."""
    hidden: tuple[str, ...] = ()
    """The skill's files that belong to its suite."""
    outline: Outline = field(factory=Outline)
    written: tuple[Case, ...] | None = None
    """All its cases, with the drafts and those that `--case` leaves out. None if unreadable."""
    source: str | None = None
    """The suite that `--cases` named."""
    instructions: tuple[Instruction, ...] | None = ()
    """All its instructions, with the stale ones. None if their file cannot be read."""
    has_only_tasks: bool = False
    """Whether its instructions are all that its positive cases check."""
    is_partial: bool = False
    """Whether the user chose some of its cases, so that a result says nothing of the rest."""

    def without(self, ids: Container[str]) -> "Subject":
        """The subject for a study that does not run these cases."""
        return evolve(
            self,
            suite=tuple(case for case in self.suite if case.id not in ids),
            gradable=tuple(case for case in self.gradable if case.id not in ids),
        )

    @cached_property
    def shapes(self) -> Shapes | None:
        return None if self.written is None else shapes_of(self.written)

    @property
    def identity(self) -> Identity:
        own = self.snapshot
        return Identity(own.name, self.path, own.fingerprint, own.description)

    @property
    def name(self) -> str:
        return self.snapshot.name

    @property
    def positives(self) -> list[Case]:
        return [case for case in self.gradable if case.should_trigger]

    @property
    def ungraded_cases(self) -> int:
        return len(self.suite) - len(self.gradable)

    @property
    def why_no_cases(self) -> str:
        positives = [case for case in self.suite if case.should_trigger]
        if not self.suite:
            return self.fault or "no cases: `skillgauge check` drafts some, or add evals/cases.yaml"
        if not positives:
            return "no positive cases" + " among those chosen" * self.is_partial
        if all(case.blocker for case in positives):
            return f"every positive case is skipped: {positives[0].blocker}"
        if any(case.rubric or case.instructions for case in positives):
            return "no gradable positive cases: add assertions, or --judge for prose"
        return "no gradable positive cases: add assertions, or use `skillgauge triggers`"

    def arm(self, target: Target, mode: Mode) -> Arm:
        snapshot = self.snapshot if self.snapshot.fingerprint else None
        return Arm(asset=self.name, target=target, snapshot=snapshot, mode=mode, doubt=self.doubt)


def suite_of(
    context: Context, asset: Asset, warn: Callable[[str], None] | None = None
) -> list[Case]:
    """The cases in the skill's files, then those that the store keeps for it."""
    found = context.suites.of(asset.location.folder, asset.name)
    own = found.whole()
    if warn:
        for line in found.unread:
            warn(line)
    return own + stored_beside(own, context.store, asset)


def load_subjects(
    session: Session,
    paths: Sequence[Path],
    suite: Path | None,
    *,
    targets: Sequence[Target] = (),
    choice_only: bool = False,
    only: Container[str] | None = None,
    against: str | None = None,
    must_read_all: bool = False,
) -> list[Subject]:
    """The assets under `paths`, or else the installed skills. With `choice_only`, no check counts.

    A case that needs more than one of the `targets` gives it is skipped. Everything is read
    first, so that a fault in the last suite costs nothing. `only` holds the real paths to keep.
    `must_read_all` refuses any test file that cannot be read. `against` is a gate's base commit.
    A gate refuses those too, and takes a path whose skills are all removed.
    """
    context, must_read_all = session.context, must_read_all or against is not None
    if against is not None and paths:
        paths = [path for path in paths if not is_emptied(context, path, against)]
        if not paths:
            return []
    installed = installed_skills(context, only=only, warn=session.warn)
    assets = find_assets(context, paths) if paths else list(installed)
    assets = [a for a in assets if only is None or os.path.realpath(a.location.folder) in only]
    if not assets:
        raise InputError(
            "No installed skill was found (see `skillgauge scan`). Name a skill's folder, or a "
            "folder that holds skills."
        )
    if suite and len(assets) > 1:
        raise InputError(f"--cases needs one skill, but {len(assets)} were found. Name its folder.")
    given = _provisions(session, targets)
    subjects: list[Subject] = []
    found: list[WithCases] = []
    for asset in assets:
        try:
            if suite:
                cases = context.suites.cases_at(suite, asset.location.folder, asset.name)
            else:
                cases = suite_of(context, asset, session.warn)
            require_sound(context.kernel, cases)
        except InputError as error:
            if paths or suite or must_read_all:
                raise
            # A stranger's broken suite must not keep the user from measuring their other skills.
            session.warn(f"{asset.name}: {error}")
            subjects.append(_with_a_broken_suite(session, asset))
        else:
            found.append(WithCases(asset, cases))
    originals, copies = without_copies(found)
    said: list[str] = []
    is_strict = must_read_all or len(assets) == 1
    for asset, own in originals:
        subject = _subject(session, asset, own, given, choice_only, is_strict, said.append)
        subjects.append(evolve(subject, source=hidden(os.path.abspath(suite)) if suite else None))
    if not (session.options.case_ids or any(subject.gradable for subject in subjects)):
        if session.options.dry_run:  # Its report has no row in which to say so.
            unchecked = (s for s in subjects if not all(case.blocker for case in s.suite))
            said += (f"{each.name} has {each.why_no_cases}." for each in unchecked)
        taken = [case for each in subjects for case in each.written or ()]
        said = why_nothing_runs(said, context.suites, () if suite else paths, taken)
    for line in said:
        session.warn(line)
    for subject in subjects:
        note_place(context.store, subject.identity)
    for copy in copies:  # So that it keeps these results when it is edited.
        version = context.store.fingerprints.filed_as(copy.fingerprint)
        place = Identity(copy.name, copy.location.folder, version, copy.manifest.description)
        note_place(context.store, place)
    _warn_of_namesakes(session, subjects)
    return _narrowed(session, subjects)


def _with_a_broken_suite(session: Session, asset: Asset) -> Subject:
    """It keeps its instructions, or their findings would count as deleted."""
    subject = Subject(
        path=asset.location.folder,
        snapshot=take_snapshot(asset, session.context.store),
        fault="its suite cannot be used: see `skillgauge cases lint`",
    )
    try:
        return evolve(subject, instructions=_instructions(session, subject))
    except InputError:
        return evolve(subject, instructions=None)


def _provisions(session: Session, targets: Sequence[Target]) -> list[Provision]:
    options, sandboxing = session.options, session.sandboxing
    return [
        Provision(
            runner=target.runner,
            info=session.connection(target).info,
            isolation=sandboxing.isolation if sandboxing else None,
            is_local=options.executor is None,
            allowed_tools=options.allowed_tools,
            has_judge=bool(session.judges),
            has_user_model=session.user_model is not None,
            always_loaded=session.mode(*targets) == "loaded",
        )
        for target in dict.fromkeys(targets)
    ]


def _narrowed(session: Session, subjects: list[Subject]) -> list[Subject]:
    """The subjects that have a case that `--case` names."""
    wanted = session.options.case_ids
    known = {case.id for subject in subjects for case in subject.suite}
    if unknown := [case_id for case_id in wanted if case_id not in known]:
        raise InputError(f"There is no case {unknown[0]!r}. `skillgauge cases list` shows them.")
    return [subject for subject in subjects if subject.suite or not wanted]


def _warn_of_namesakes(session: Session, subjects: Sequence[Subject]) -> None:
    folders: dict[str, list[str]] = {}
    for subject in subjects:
        folders.setdefault(subject.name, []).append(str(subject.path))
    for name, own in folders.items():
        if len(own) > 1:
            session.warn(
                f"{len(own)} different skills are called {name}, and each has a row: "
                f"{', '.join(own)}. Name one folder to see it alone."
            )


def load_skills_or_suites(
    session: Session,
    paths: Sequence[Path],
    suite: Path | None,
    repository: Path | None,
    targets: Sequence[Target] = (),
    against: str | None = None,
) -> list[Subject]:
    """Like `load_subjects`, for a study that also takes suites which need no skill."""
    kernel = session.context.kernel
    if paths and suite:
        return load_subjects(session, paths, suite, targets=targets, against=against)
    subjects, others = [], []
    for path in dict.fromkeys([suite] if suite else paths):
        if cases := standalone_cases(kernel, path, repository, session.warn):
            require_sound(kernel, cases)
            name = Path(os.path.abspath(path)).name
            nothing = Snapshot(name=name, description="", body="", fingerprint="", folder=path)
            subject, given = Subject(path=path, snapshot=nothing), _provisions(session, targets)
            subjects.append(_with_cases(session, subject, cases, given, False, session.warn))
            note_place(session.context.store, subject.identity)
        elif not suite:
            others.append(path)
    if others or not subjects:
        subjects += load_subjects(session, others, suite, targets=targets, against=against)
    return _narrowed(session, subjects)


def _subject(
    session: Session,
    asset: Asset,
    cases: Sequence[Case],
    given: Sequence[Provision],
    choice_only: bool,
    is_strict: bool,
    warn: Callable[[str], None],
) -> Subject:
    for problem in asset.problems:
        if problem.severity == "error":
            session.warn(f"{asset.name}: {problem}.")
    store, shown = session.context.store, as_trials_get_it(session.context, asset, cases)
    cases = [with_lacking_skills_noted(shown, case) for case in cases]
    store.fingerprints.link(asset.fingerprint, shown.fingerprint)
    session.hide([asset.location.folder])
    outline = evolve(Outline.of(shown), waived=frozenset(store.waivers.of_asset(asset.name)))
    mocks = [service for case in cases for service in case.mocks]
    subject = Subject(
        path=asset.location.folder,
        outline=outline,
        snapshot=take_snapshot(shown, store),
        doubt=None if choice_only else doubt_about(outline.less(mocks), given),
        hidden=tuple(entry.name for entry in shown.entries if entry.role == "suite"),
    )
    try:
        subject = evolve(subject, instructions=_instructions(session, subject))
    except InputError as error:
        if is_strict:
            raise
        session.warn(f"{asset.name}: {error}")
        fault = "its instructions cannot be used: see `skillgauge cases lint`"
        return evolve(subject, fault=fault, instructions=None)
    subject = _with_cases(session, subject, cases, given, choice_only, warn)
    if subject.doubt and subject.positives:
        warn(f"{asset.name} may need more than its trials get: {subject.doubt}.")
    return subject


def _instructions(session: Session, subject: Subject) -> tuple[Instruction, ...]:
    own = instructions_of(session.context.store, subject.identity)
    if faults := list(instruction_faults(session.context.kernel, own)):
        raise InputError("\n".join(faults))
    if has_instruction_file(subject.path):  # The store keeps a drafted one's earlier wording.
        return Standings(session.context.store).held_to_findings(subject.identity, own)
    return own


def with_instructions(
    session: Session,
    subject: Subject,
    instructions: Sequence[Instruction] | None,
    targets: Sequence[Target],
) -> Subject:
    """The subject with these instructions. With None, its own are read again."""
    own = (
        _instructions(session, subject)
        if instructions is None
        else located(instructions, subject.path)
    )
    return with_cases(session, evolve(subject, instructions=own), subject.written or (), targets)


def with_cases(
    session: Session, subject: Subject, cases: Sequence[Case], targets: Sequence[Target]
) -> Subject:
    """The subject with these cases in place of its own.

    A case that a target cannot run gets a `blocker`.
    """
    given = _provisions(session, targets)
    if subject.doubt and (mocks := [service for case in cases for service in case.mocks]):
        subject = evolve(subject, doubt=doubt_about(subject.outline.less(mocks), given))
    return _with_cases(session, subject, cases, given, False, lambda _: None)


def _with_cases(
    session: Session,
    subject: Subject,
    cases: Sequence[Case],
    given: Sequence[Provision],
    choice_only: bool,
    warn: Callable[[str], None],
) -> Subject:
    cases = [evolve(case, instructions=()) if case.instructions else case for case in cases]
    snapshot, options, written = subject.snapshot, session.options, tuple(cases)
    files = suite_paths(cases)
    session.hide([*files, *(f for path in files for f in path.parents if f.name == SUITE_FOLDER)])
    cases = [case for case in cases if case.id in options.case_ids or not options.case_ids]
    ready = [case for case in cases if options.allow_draft or not case.draft]
    if drafts := len(cases) - len(ready):
        warn(f"{snapshot.name}: {count(drafts, 'draft case')} skipped (see --allow-draft).")
    skipped: dict[str, list[str]] = {}
    for place, case in enumerate(ready):
        if reason := case.blocker or gap_in(case, subject.outline, given, choice_only=choice_only):
            ready[place] = evolve(case, blocker=reason)
            skipped.setdefault(reason, []).append(case.id)
    for reason, ids in skipped.items():
        which = f"case {ids[0]!r} is" if len(ids) == 1 else f"{len(ids)} cases are"
        warn(f"{snapshot.name}: {which} skipped: {reason}.")
    for warning in () if choice_only else unrunnable_warnings(ready):
        warn(f"{snapshot.name}: {warning}")
    grading = session.grading(snapshot.name, choice_only=choice_only)
    if subject.instructions and not choice_only:
        ready = attached(
            subject.instructions,
            ready,
            grading,
            lambda case: gap_in(case, Outline(), given),
            lambda text: warn(f"{snapshot.name}: {text}"),
            with_drafts=options.allow_draft,
        )
    gradable = tuple(case for case in ready if not case.blocker and grading.can_grade(case))
    positives = [case for case in gradable if case.should_trigger]
    unjudged = (case for case in ready if case.should_trigger and not grading.questions(case))
    return evolve(
        subject,
        written=written,
        is_partial=bool(options.case_ids),
        suite=tuple(ready),
        gradable=gradable,
        has_only_tasks=bool(positives) and all(map(grading.is_task, positives)),
        ungraded_criteria=sum(len(case.rubric) for case in unjudged)
        + sum(len(unrunnable_checks(case)) for case in ready),
    )
