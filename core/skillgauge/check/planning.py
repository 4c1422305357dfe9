"""The plan for tasks that are not written yet."""

from collections.abc import Iterator, Sequence
from math import ceil

from skillgauge.kernel import Target
from skillgauge.replay.played_services import MOST_PLAYED, USUALLY_PLAYED
from skillgauge.replay.questions import question_to_service, question_to_user
from skillgauge.stats.instructions import FIRST_TRIALS, LIKELY_FIRST_TRIALS
from skillgauge.stats.preference import LIKELY_PAIRS, MOST_PAIRS
from skillgauge.stats.rule import likely_rounds, most_trials
from skillgauge.study import PlannedArm, Question, Rule, Session, Subject

_CONTROL_QUESTIONS = 2


def plan_ahead(
    session: Session,
    subject: Subject,
    targets: Sequence[Target],
    *,
    tasks: int,
    near_misses: int,
    is_first: bool,
    pairwise: bool,
    is_baseline_stored: bool = False,
) -> list[PlannedArm]:
    """`targets` are the model and the baseline. A first check runs only the model."""
    rule, arms = Rule(screens=True), targets[:1] if is_first else targets
    likely, worst = LIKELY_FIRST_TRIALS, FIRST_TRIALS
    if not is_first:
        likely, worst = likely_rounds(tasks, rule), most_trials(max(1, tasks), rule)
    if pairwise := pairwise and not is_first and tasks > 0:
        likely, worst = max(likely, LIKELY_PAIRS / tasks), max(worst, ceil(MOST_PAIRS / tasks))
    if repeats := session.options.repeats:
        likely = worst = repeats

    # Whether each arm is likely to need trials. The model's is the first.
    are_due = [not (place and is_baseline_stored) for place in range(len(arms))]

    def row(target: Target, purpose: str, cases: int, due: int, extra: int = 0) -> PlannedArm:
        body = subject.snapshot.body
        question = Question(asset=subject.name, purpose=purpose, target=target, prompt=body)
        return session.questions.plan(question, round(likely * due), worst * cases + extra)

    each_arm, judged = [*zip(arms, are_due, strict=True)], (tasks * len(arms), tasks * sum(are_due))
    return [
        *(row(arm, "replay", tasks, tasks * due) for arm, due in each_arm if tasks),
        *(
            row(arm, "offered", near_misses, near_misses * due)
            for arm, due in each_arm
            if near_misses
        ),
        *(row(judge, "judge", *judged, _CONTROL_QUESTIONS) for judge in session.judges if tasks),
        *(row(judge, "pairwise", 2 * tasks, 2 * tasks) for judge in session.judges if pairwise),
        *_played_rows(session, subject, arms, tasks, likely * sum(are_due), worst * len(arms)),
    ]


def _played_rows(
    session: Session,
    subject: Subject,
    targets: Sequence[Target],
    tasks: int,
    likely: float,
    worst: int,
) -> Iterator[PlannedArm]:
    """The calls of the model that plays services and users, if each task has this many trials."""
    if (model := session.user_model) is None:
        return
    known, prompt = subject.positives, subject.snapshot.body
    if all("mocks" in session.connection(target).info.supports for target in targets):
        mocked = sum(bool(case.mocks) for case in known)
        # Only the drafter will say whether a new task needs a service.
        if most := MOST_PLAYED * worst * (mocked + max(0, tasks - len(known))):
            question = question_to_service(subject.name, model, prompt)
            yield session.questions.plan(question, ceil(USUALLY_PLAYED * likely * mocked), most)
    if turns := sum(case.user.max_turns for case in known if case.user):
        question = question_to_user(subject.name, model, prompt)
        yield session.questions.plan(question, ceil(likely * turns), worst * turns)
