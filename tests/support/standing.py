"""Scripted models whose faults a test can switch, and what the store then says of a skill."""

from attrs import evolve

from skillgauge import ReplayOptions
from skillgauge.discovery.assets import read_asset
from skillgauge.discovery.lineage import Identity
from skillgauge.findings.present import shapes_of
from skillgauge.kernel import Location, ModelInfo, Text, Trace, UnknownModelError, Usage
from skillgauge.study.standings import Standings
from skillgauge.study.subjects import suite_of
from support.scripted import Scripted


class Models:
    """Each model answers "ok" and chooses the skill, but for what the attributes say."""

    def __init__(self):
        self.fails = lambda model, request: False
        self.chooses = lambda model, request: request.prompt.startswith("task")
        self.tokens = lambda model, request: 100
        self.retired = set()
        self.host = None
        self.calls = 0

    @property
    def gauge(self):
        return Scripted(self._answer, info=ModelInfo(host_version=self.host)).gauge

    def check(self, model, *paths, baseline=None, **flags):
        return self.gauge.check(
            list(paths),
            model=f"scripted:{model}",
            baseline=baseline and f"scripted:{baseline}",
            sandbox_if_any=False,
            options=ReplayOptions(yes=True, **flags),
        )

    def audit(self, baseline, model, *paths, cases=None, **flags):
        return self.gauge.audit(
            list(paths),
            baseline=f"scripted:{baseline}",
            model=f"scripted:{model}",
            cases=cases,
            options=ReplayOptions(yes=True, **flags),
        )

    def run(self, model, **flags):
        return self.gauge.run([], model=f"scripted:{model}", options=ReplayOptions(**flags))

    def accept(self, model):
        return self.gauge.accept_baseline([], model=f"scripted:{model}")

    def standing(self, folder):
        with self.gauge.stored() as stored:
            context = stored.context
            place = Location(manifest=folder / "SKILL.md", folder=folder, source="")
            asset = read_asset(place, context.kernel.manifest_readers)
            skill = Identity(asset.name, folder, asset.fingerprint, asset.manifest.description)
            return Standings(context.store).of(skill, shapes_of(suite_of(context, asset)))

    def _answer(self, model, request):
        if model in self.retired:
            raise UnknownModelError(f"{model} is gone")
        self.calls += 1
        trace = Trace(output="ok", model=model, host_version=self.host)
        if request.stop_on_trigger:
            return evolve(trace, assets_used=(request.skill.name,) * self.chooses(model, request))
        if request.skill is None:
            return trace
        output = "no" if self.fails(model, request) else "ok"
        return evolve(trace, output=output, usage=Usage(self.tokens(model, request), 0))


def lines_of(report):
    return [block.text for block in report.blocks() if isinstance(block, Text)]
