"""This feature's part of `Gauge`. Each method imports its own modules, to keep start-up short."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from typing import TYPE_CHECKING

from attrs import evolve

from skillgauge import ReplayOptions
from skillgauge.settings import plugin_settings
from skillgauge.store import Store
from skillgauge.study.base import GaugeBase, PathLike, as_path, blocking

if TYPE_CHECKING:
    from skillgauge.cases.approval import ApproveReport
    from skillgauge.cases.lint_report import LintReport
    from skillgauge.cases.listing import CaseListReport, GradeReport
    from skillgauge.cases.schema import SchemaReport


class CasesApi(GaugeBase):
    async def grade_async(
        self, suite: PathLike, *, case: str, response: str, options: ReplayOptions | None = None
    ) -> "GradeReport":
        """Check the text of a response against one case. Only a judge needs the store."""
        from skillgauge.cases.listing import case_in, grade_response
        from skillgauge.kernel import PROVENANCE
        from skillgauge.replay.questions import JUDGING
        from skillgauge.study import Question
        from skillgauge.suites.grading import Grading

        settings = plugin_settings(self.kernel, self._settings())
        found = case_in(self.kernel, self._located(suite), case)
        if not (options and options.judges):
            return await grade_response(
                Grading(self.kernel, "", settings=settings), found, response
            )
        async with self.session(options) as session:
            grading = session.grading("")
            if PROVENANCE in found.extra and (calls := grading.questions(found)):
                # With no lane, the session does not see the case.
                text = found.prompt + response
                asked = [
                    Question(asset="", purpose=JUDGING, target=judge, prompt=text)
                    for judge in session.judges
                ]
                for question in asked:
                    session.quote(question, ())
                session.approve(session.questions.plan(each, calls, calls) for each in asked)
            [report] = await session.drive([grade_response(grading, found, response)])
            return evolve(report, warnings=(*report.warnings, *session.warnings))

    def list_cases(self, path: PathLike) -> "CaseListReport":
        """The cases of a suite, a skill, or a folder of skills."""
        from skillgauge.cases.listing import list_cases

        with self._store_if_any() as store:
            return list_cases(self.kernel, store, self._located(path))

    def lint_cases(
        self,
        path: PathLike,
        *,
        repeats: int | None = None,
        dossier_root: PathLike | None = None,
        options: ReplayOptions | None = None,
    ) -> "LintReport":
        """What is wrong or weak in those cases, and the drop that they can detect.

        Its counts are for a study with the judges, sandbox and tools of `options`.
        """
        from skillgauge.cases.lint import StudyFlags
        from skillgauge.cases.lint_report import lint

        with self._store_if_any() as store:
            given = options or ReplayOptions()
            flags = StudyFlags(bool(given.judges), given.sandbox, given.allowed_tools)
            return lint(
                self.kernel, store, self._located(path), repeats, as_path(dossier_root), flags
            )

    def approve_cases(self, path: PathLike, *, cases: Iterable[str] = ()) -> "ApproveReport":
        """Promote the drafts with these ids, or all of them."""
        from skillgauge.cases.approval import approve

        ids = [cases] if isinstance(cases, str) else [*cases]
        with self._store_if_any() as store:
            return approve(self.kernel, store, self._located(path), ids)

    def cases_schema(self) -> "SchemaReport":
        """The JSON Schema of cases.yaml, with every installed assertion type."""
        from skillgauge.cases.schema import suite_schema

        return suite_schema(self.kernel)

    def _store_if_any(self) -> AbstractContextManager[Store | None]:
        """The store, if it exists. Looking at a suite is no reason to create one."""
        return closing(Store(self._home)) if self._home.exists() else nullcontext()

    grade = blocking(grade_async)
