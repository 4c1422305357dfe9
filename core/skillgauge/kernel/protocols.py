"""What the objects that plugins hand over must look like. The docstrings are the contract."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TextIO, TypeVar, runtime_checkable

from attrs import field, frozen

from skillgauge.kernel.assets import Manifest
from skillgauge.kernel.cases import Assertion, Case, File
from skillgauge.kernel.reports import Report
from skillgauge.kernel.trials import (
    Check,
    Lifecycle,
    Mode,
    ModelInfo,
    NotApplicable,
    Preference,
    Request,
    Score,
    Trace,
    Ungraded,
)

if TYPE_CHECKING:
    import click

T = TypeVar("T")

RunTrial = Callable[[Request], Awaitable[Trace]]
"""The function that runs one trial."""


class Named(Protocol):
    @property
    def name(self) -> str:
        """Unique among the objects of one hook. On a clash, the first plugin keeps it."""


@runtime_checkable
class ManifestReader(Named, Protocol):
    """Reads the file that makes a folder a skill or a plugin."""

    @property
    def filenames(self) -> Sequence[str]:
        """POSIX paths, relative to an asset's folder, that mark it as an asset of this kind."""

    def read(self, path: Path, folder: Path) -> Manifest:
        """Read leniently, reporting what is wrong as problems. Raise `InputError` if unreadable."""


@runtime_checkable
class ReadsSingleFiles(Protocol):
    """An optional ability of a manifest reader, for a PATH that is a file."""

    def read_file(self, path: Path) -> Manifest | None:
        """A command, a subagent or an instruction file. None if it is none of these."""


@runtime_checkable
class SuiteReader(Named, Protocol):
    """Reads the suites of one format."""

    def find(self, evals: Path) -> Iterable[Path]:
        """The suites of this format in an asset's `evals` folder."""

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        """The file's cases, or None if it is in another format.

        Raise `InputError` if it is in this format but wrong. No fixture may come from outside
        `root`, and nothing in the file may be run.
        """


@runtime_checkable
class HasAnswerFolders(Protocol):
    """An optional ability of a suite reader, whose format spreads a case over several files."""

    def answer_folders(self, path: Path, cases: Sequence[Case]) -> Iterable[Path]:
        """The folders that no trial may read, if the suite at `path` is in this format.

        `cases` are all those of the asset.
        """


@runtime_checkable
class Runner(Named, Protocol):
    """A way to call a model."""

    @property
    def modes(self) -> Sequence[Mode]:
        """The modes that it supports, its default first."""

    def open(self, model: str, options: Mapping[str, Any]) -> AbstractAsyncContextManager[RunTrial]:
        """Get ready to run trials, and yield the function that runs one.

        Called once per study and model, when the first trial is needed and outside its timeout,
        so heavy imports and downloads belong here. `options` is `[runners.NAME]` of the settings.

        The function is called concurrently, and cancelled on a timeout. It raises `TrialError`
        when this trial failed and `TargetError` when every trial would. It need not retry.
        """


@runtime_checkable
class DescribesModels(Protocol):
    """An optional ability of a runner. Without it, trials count as paid, at an unknown price."""

    def describe(self, model: str, options: Mapping[str, Any]) -> ModelInfo:
        """Called while planning, dry runs included, so it must not call the model."""


@runtime_checkable
class RejectsStoredTrials(Protocol):
    """An optional ability of a runner, for when an earlier version of it made wrong traces."""

    def was_wrong(self, request: Request, trace: Trace, info: ModelInfo) -> bool:
        """Whether this stored trace of the request must not be reused. It runs no program."""


@runtime_checkable
class HasUsualModel(Protocol):
    """An optional ability of a runner. Without it, `check` uses it only when it is named."""

    def usual_model(self, liked: Sequence[str]) -> str | None:
        """The runner's usual model: one of `liked`, if it serves one.

        None if the runner has no key or program on this machine.
        """


@runtime_checkable
class TellsLifecycle(Protocol):
    """An optional ability of the function that `Runner.open` yields."""

    async def lifecycle(self, model: str) -> Lifecycle:
        """Ask the provider when this served model retires. Whatever it raises is ignored."""


@runtime_checkable
class TakesParameters(Protocol):
    """An optional ability of a runner. Without it, `RUNNER:MODEL,KEY=VALUE` is refused."""

    @property
    def parameters(self) -> type:
        """An attrs class. A target's parameters, on top of `[runners.NAME]`, are checked against
        it before any call, and are then the runner's `options`."""


@runtime_checkable
class AssertionType(Named, Protocol):
    """A kind of assertion, which a suite names in `type`."""

    def validate(self, assertion: Assertion) -> None:
        """Raise `ValueError` if the assertion could never be checked.

        Called before any trial runs.
        """

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        """Must be deterministic: stored traces are checked again by every study that uses them."""


@frozen
class EarlierQuestion:
    """How an earlier version of a grader asked the same thing. It is never sent."""

    prompt: str
    is_as_good: bool = True
    """Whether a stored answer to it spares the call. If not, only commands that can call no judge
    read that answer, until there is a new one."""


class Judge(Protocol):
    """A model that a grader may ask."""

    async def __call__(
        self,
        prompt: str,
        parse: Callable[[str], T],
        *,
        pictures: Sequence[File] = (),
        earlier: EarlierQuestion | None = None,
    ) -> T:
        """Ask a model that `--judge` named, within the study's budget.

        An answer that `parse` accepts is stored with the trial, and never paid for again. Raises
        `NoAnswerError` if the call failed or `parse` raised `ValueError`, and `NoPicturesError` if
        the model takes no `pictures`.
        """


@frozen(kw_only=True)
class GradingContext:
    """What a grader may know beside the case and the trace. It never reveals the arm."""

    asset: str
    assertion_types: Mapping[str, AssertionType]
    judges: Sequence[Judge] = ()
    controls: Sequence[Judge] = ()
    """The same judges, for a question that tests the judge itself. One answer serves every trial.
    A judge that this run has not otherwise called gives only a stored answer."""
    run_command: Callable[[str], Awaitable[Check]] | None = None
    """Runs a shell command, confined, on a copy of the trial's workspace with the case's
    `check_files`. It passes on exit 0. The result is stored, so each command runs once."""
    plugin_settings: Mapping[type, Any] = field(factory=dict, hash=False)

    def settings(self, record: type[T]) -> T:
        """The user's values for a `SettingsTable`, or else its defaults."""
        return self.plugin_settings[record] if record in self.plugin_settings else record()


@runtime_checkable
class Grader(Named, Protocol):
    """Scores the traces of the cases to which it applies."""

    def applies(self, case: Case) -> bool:
        """Whether it can score this case. A case that no grader can score is never replayed."""

    async def grade(
        self, case: Case, trace: Trace, context: GradingContext
    ) -> Iterable[Score | Ungraded | NotApplicable]:
        """Score a trace. If this raises, the grader is named and the trial is ungraded."""


@runtime_checkable
class AsksJudges(Protocol):
    """An optional ability of a grader. It is then left out of studies that have no judge."""

    def questions(self, case: Case) -> int:
        """The number of questions to each judge about one trace, so their cost can be planned."""


@runtime_checkable
class ComparesTrials(Protocol):
    """An optional ability of a grader that asks judges. `--pairwise` uses the first that has it."""

    async def compare(
        self, case: Case, first: Trace, second: Trace, context: GradingContext
    ) -> Preference:
        """Ask each judge two questions. Of equal results, neither place may be preferred more
        often than the other. Raises `NoAnswerError`."""


@runtime_checkable
class ReportSink(Named, Protocol):
    """An output format."""

    @property
    def extensions(self) -> Sequence[str]:
        """The file endings, such as `.json`, that choose it for `--output`."""

    def write(self, report: Report, stream: TextIO) -> None:
        """Write any command's report. Its text is untrusted, so escape it for the format."""


@runtime_checkable
class SettingsTable(Named, Protocol):
    """A plugin's own table in `skillgauge.toml`."""

    @property
    def record(self) -> type:
        """An attrs class, whose fields are the table's keys.

        The table is checked against it before any command works: a wrong type, an unknown key or
        a validator's `ValueError` is an error. `settings(record)` then gives the instance, on the
        `Gauge` and on a grader's context.
        """


@runtime_checkable
class Command(Named, Protocol):
    """A command of the command line."""

    def build(self) -> "click.Command":
        """A command whose callback returns a `Report`, or a group of them.

        Called only when the user names it. The context's `obj` is the `Gauge`. The command line
        adds `--format`, `--output` and `--exit-zero`, and renders the report.
        """
