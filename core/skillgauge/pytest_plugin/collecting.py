"""One test for each skill."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from skillgauge import AuditReport, Gauge, ReplayOptions, RunReport, SkillgaugeError
from skillgauge.kernel import SKILL_FILE, pick

_OUR_FLAG = re.compile(r"--(?=(yes|judge|sandbox|repeats|max-calls|trust-settings)\b)")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name != SKILL_FILE:
        return None
    # One inside another skill is a fixture of that skill's cases.
    above = (each for each in file_path.parents[1:] if each.is_relative_to(parent.config.rootpath))
    if any((folder / SKILL_FILE).exists() for folder in above):
        return None
    return SkillFile.from_parent(parent, path=file_path)


class SkillFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield SkillTest.from_parent(self, name=self.path.parent.name)


class SkillTest(pytest.Item):
    def runtest(self) -> None:
        try:
            gauge = Gauge(trust_settings=self.config.option.skillgauge_trust_settings)
            report = self._measure(gauge)
            pick(gauge.kernel.report_sinks, "terminal", "format").write(
                report, page := io.StringIO()
            )
        except SkillgaugeError as error:
            failure = f"Could not be measured: {error}"
        else:
            items = list(report.items())
            # A run proves no finding, and may pass although one is open on its model.
            is_broken = any(asset.findings for asset in report.assets)
            if not is_broken and all(item.outcome == "skipped" for item in items):
                pytest.skip(_with_our_flags(items[0].message if items else "nothing was graded"))
            if not is_broken and report.outcome == "ok":
                return
            opening = "Could not be measured.\n" if report.outcome == "unmeasured" else ""
            failure = opening + page.getvalue()
        pytest.fail(_with_our_flags(failure), pytrace=False)

    def _measure(self, gauge: Gauge) -> AuditReport | RunReport:
        given = self.config.option
        options = ReplayOptions(
            judges=given.skillgauge_judge or (),
            repeats=given.skillgauge_repeats,
            max_calls=given.skillgauge_max_calls,
            sandbox=given.skillgauge_sandbox,
            unconfined=given.skillgauge_unconfined,
            yes=given.skillgauge_yes,
        )
        skill, model = self.path.parent, given.skillgauge_model
        if given.skillgauge_baseline is None:
            return gauge.run(skill, model=model, options=options)
        # Each xdist worker collects every test, so they all count the same.
        among = sum(isinstance(item, SkillTest) for item in self.session.items)
        return gauge.audit(
            skill, baseline=given.skillgauge_baseline, model=model, among=among, options=options
        )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"skill {self.name}"


def _with_our_flags(message: str) -> str:
    return _OUR_FLAG.sub("--skillgauge-", message)
