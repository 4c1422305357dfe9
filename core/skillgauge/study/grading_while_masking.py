"""What the store needs from the graders while it masks the secrets in old trials."""

from collections.abc import Coroutine, Iterator
from contextlib import suppress
from typing import Any, NoReturn

from skillgauge.kernel.cases import Case
from skillgauge.kernel.errors import NoAnswerError
from skillgauge.kernel.protocols import AsksJudges, EarlierQuestion, GradingContext
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Trace
from skillgauge.replay.options import Context
from skillgauge.replay.questions import JUDGING, Question
from skillgauge.suites.grading import Grading
from skillgauge.suites.masked_grades import MaskedGrades


class GradingWhileMasking:
    def __init__(self, context: Context) -> None:
        self._context = context

    def keep_grades(
        self, asset: str, case: Case, original: Trace, masked: Trace, trial: int
    ) -> None:
        grading = Grading(
            self._context.kernel,
            asset,
            settings=self._context.plugin_settings,
            masked_grades=MaskedGrades(self._context.store.checks),
        )
        _run_at_once(grading.before_masking(case, original, masked, trial))

    def judges_inputs(self, asset: str, case: Case, trace: Trace, trial: int) -> Iterator[str]:
        prompts: list[str] = []

        async def judge(
            prompt: str,
            parse: object,
            *,
            pictures: object = (),
            earlier: EarlierQuestion | None = None,
        ) -> NoReturn:
            prompts.append(earlier.prompt if earlier else prompt)
            raise NoAnswerError("only its question is wanted")

        kernel = self._context.kernel
        context = GradingContext(
            asset=asset,
            assertion_types=kernel.assertion_types,
            plugin_settings=self._context.plugin_settings,
            judges=[judge],
        )
        for grader in kernel.graders.values():
            with suppress(Exception):  # A broken grader is reported when it grades.
                if isinstance(grader, AsksJudges) and grader.applies(case):
                    _run_at_once(grader.grade(case, trace, context))
        target = Target("", "")
        for prompt in prompts:
            yield Question(
                asset=asset, purpose=JUDGING, target=target, prompt=prompt, sample=trial
            ).input


def _run_at_once(grading: Coroutine[Any, Any, object]) -> None:
    """An event loop may or may not be running. With no judge or command, grading never waits."""
    with suppress(StopIteration):
        grading.send(None)
    grading.close()
