"""The public API: a method for each request that a job declares in its `commands.py`."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import TYPE_CHECKING, TypeVar

from skillgauge.advice import commands as advice_job
from skillgauge.cases import commands as cases_job
from skillgauge.check import commands as check_job
from skillgauge.inventory import commands as inventory_job
from skillgauge.kernel.machine import Machine
from skillgauge.kernel.manager import Kernel, pick
from skillgauge.kernel.rendering import rendered
from skillgauge.kernel.reports import Report
from skillgauge.measure import commands as measure_job
from skillgauge.production import commands as production_job
from skillgauge.repair import commands as repair_job
from skillgauge.replay.options import Event, ReplayOptions
from skillgauge.replay.plan import Plan
from skillgauge.storage import commands as storage_job
from skillgauge.study.requests import blocking, method
from skillgauge.study.workbench import PathLike, Workbench
from skillgauge.sweep import commands as sweep_job
from skillgauge.view import commands as view_job

if TYPE_CHECKING:
    from skillgauge.replay.session import Session
    from skillgauge.study.stored import Stored

T = TypeVar("T")


class Gauge:
    """One method per command, each returning that command's report.

    It prints nothing and never exits; expected failures raise `SkillgaugeError`. A method that
    may wait for a model has an `_async` twin, for use inside an event loop.

    `home` is the store's folder, and `machine` is where hosts are looked for. `on_event` hears of
    progress. `confirm` is asked before a large spend, and before history is sent to a model;
    without it, such a study needs `yes` in its options, or for a spend a budget.

    `trust_settings` accepts the working folder's `skillgauge.toml`, whatever it holds.
    """

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        home: PathLike | None = None,
        machine: Machine | None = None,
        on_event: Callable[[Event], object] | None = None,
        confirm: Callable[[Plan], bool] | None = None,
        trust_settings: bool = False,
    ) -> None:
        self._bench = Workbench(
            kernel,
            home=home,
            machine=machine,
            on_event=on_event,
            confirm=confirm,
            trust_settings=trust_settings,
        )

    @property
    def kernel(self) -> Kernel:
        return self._bench.kernel

    def settings(self, record: type[T]) -> T:
        """The user's values for a plugin's `SettingsTable`, or else its defaults."""
        return self._bench.plugin_table(record)

    def render(self, report: Report, format: str = "terminal") -> str:
        """The report as `--format` prints it: terminal, json, markdown, junit, html or a plugin's.

        The terminal format has no colours here.
        """
        return rendered(pick(self.kernel.report_sinks, format.lower(), "format"), report)

    def stored(self) -> AbstractContextManager["Stored"]:
        """Read what earlier commands stored. It changes nothing and calls no model."""
        return self._bench.stored()

    def session(
        self, options: ReplayOptions | None = None
    ) -> AbstractAsyncContextManager["Session"]:
        """A session for your own study: one budget, one consent and one set of connections."""
        return self._bench.session(options)

    check_async = method(check_job.CheckRequest)
    check = blocking(check_async)

    audit_async = method(measure_job.AuditRequest)
    audit = blocking(audit_async)
    run_async = method(measure_job.RunRequest)
    run = blocking(run_async)
    triggers_async = method(measure_job.TriggersRequest)
    triggers = blocking(triggers_async)
    ablate_async = method(measure_job.AblateRequest)
    ablate = blocking(ablate_async)
    regress_async = method(measure_job.RegressRequest)
    regress = blocking(regress_async)
    show_async = method(measure_job.ShowRequest)
    show = blocking(show_async)
    accept_baseline_async = method(measure_job.AcceptBaselineRequest)
    accept_baseline = blocking(accept_baseline_async)
    deepen_baseline_async = method(measure_job.DeepenBaselineRequest)
    deepen_baseline = blocking(deepen_baseline_async)
    write_checklist = method(measure_job.WriteChecklistRequest)
    record_baseline = method(measure_job.RecordBaselineRequest)
    import_baseline = method(measure_job.ImportBaselineRequest)

    generate_cases_async = method(repair_job.GenerateCasesRequest)
    generate_cases = blocking(generate_cases_async)
    diagnose_async = method(repair_job.DiagnoseRequest)
    diagnose = blocking(diagnose_async)
    evolve_async = method(repair_job.EvolveRequest)
    evolve = blocking(evolve_async)
    slim_async = method(repair_job.SlimRequest)
    slim = blocking(slim_async)

    fit_async = method(advice_job.FitRequest)
    fit = blocking(fit_async)
    vet_async = method(advice_job.VetRequest)
    vet = blocking(vet_async)
    suggest = method(advice_job.SuggestRequest)
    shadow_run_async = method(advice_job.ShadowRunRequest)
    shadow_run = blocking(shadow_run_async)

    list_cases = method(cases_job.ListCasesRequest)
    lint_cases = method(cases_job.LintCasesRequest)
    approve_cases = method(cases_job.ApproveCasesRequest)
    cases_schema = method(cases_job.CasesSchemaRequest)
    grade_async = method(cases_job.GradeRequest)
    grade = blocking(grade_async)
    mine_cases = method(cases_job.MineCasesRequest)
    export_cases = method(cases_job.ExportCasesRequest)
    review = method(cases_job.ReviewRequest)

    status = method(inventory_job.StatusRequest)
    mark = method(inventory_job.MarkRequest)
    check_model = method(inventory_job.CheckModelRequest)
    bump_model = method(inventory_job.BumpModelRequest)
    scan = method(inventory_job.ScanRequest)
    fingerprint = method(inventory_job.FingerprintRequest)
    hosts = method(inventory_job.HostsRequest)
    add_host = method(inventory_job.AddHostRequest)
    probe_async = method(inventory_job.ProbeRequest)
    probe = blocking(probe_async)
    install = method(inventory_job.InstallRequest)
    usage = method(inventory_job.UsageRequest)
    plugins = method(inventory_job.PluginsRequest)
    trust = method(inventory_job.TrustRequest)

    prune_store = method(storage_job.PruneStoreRequest)
    export_store = method(storage_job.ExportStoreRequest)
    import_store = method(storage_job.ImportStoreRequest)
    forget = method(storage_job.ForgetRequest)

    sweep_async = method(sweep_job.SweepRequest)
    sweep = blocking(sweep_async)

    view = method(view_job.ViewRequest)
    export_view = method(view_job.ExportViewRequest)

    import_history = method(production_job.ImportHistoryRequest)
    audit_evidence = method(production_job.AuditEvidenceRequest)
    bundle_evidence = method(production_job.BundleEvidenceRequest)
    verify_evidence = method(production_job.VerifyEvidenceRequest)
    export_grades = method(production_job.ExportGradesRequest)
    shadow_report = method(production_job.ShadowReportRequest)
    shadow_partition = method(production_job.ShadowPartitionRequest)
    shadow_train = method(production_job.ShadowTrainRequest)
    shadow_evaluate = method(production_job.ShadowEvaluateRequest)
    sweep_recorded_async = method(production_job.SweepRecordedRequest)
    sweep_recorded = blocking(sweep_recorded_async)
