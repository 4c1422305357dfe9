"""Every object in the kernel passes its protocol's suite, and so does the example plugin's."""

import importlib.metadata
import json
import os
import sys
from types import SimpleNamespace
from urllib.request import urlopen

import pytest

from skillgauge.testing import RUNNER_CHECKS, RunnerRig, SandboxRig
from support.agents import MODELS
from support.conformance import KERNEL, SUITES, point_sdk_at, provided, rig_of, run_all
from support.host_rigs import HOSTS
from support.sandboxing import needs, path_with_sandboxes

# These runners are in tests/adapters/hosts and tests/adapters/models.
ELSEWHERE = {
    ("runners", name) for name in (*HOSTS, *MODELS, "acp", "openai", "house-agent", "local")
}
# Its grader runs it, in a sandbox: see tests/adapters/sandboxes/test_checks.py.
ELSEWHERE.add(("assertion_types", "command"))
# Most need a model or a store, and have tests of their own. These run here too.
_SIMPLE = ("long-prompts", "cases list", "plugins", "scan", "status", "usage")
ELSEWHERE.update(("commands", name) for name in provided("commands") if name not in _SIMPLE)
OBJECTS = [(kind, name) for kind in SUITES for name in provided(kind) if kind != "sandboxes"]


@pytest.mark.parametrize(("kind", "name"), [each for each in OBJECTS if each not in ELSEWHERE])
def test_it_conforms(kind, name):
    assert len(run_all(SUITES[kind], rig_of(kind, name))) >= 3


@pytest.mark.parametrize("name", [pytest.param(n, marks=needs(n)) for n in provided("sandboxes")])
def test_a_sandbox_conforms(name, monkeypatch):
    monkeypatch.setenv("PATH", path_with_sandboxes())
    assert len(run_all(SUITES["sandboxes"], SandboxRig(sandbox=KERNEL.sandboxes[name]))) >= 3


def test_there_is_a_suite_for_each_hook_and_every_plugin_loaded():
    provided_kinds = {kind for plugin in KERNEL.plugins for kind in plugin.provides}
    assert provided_kinds - {"executors", "suite_finders", "settings_tables"} == {*SUITES} - {
        "pipelines"
    }
    assert [plugin for plugin in KERNEL.plugins if plugin.error] == []


def test_the_local_runner_conforms_with_the_scripted_server_in_place_of_its_engine(
    tmp_path, monkeypatch
):
    def complete(system, message, limit, temperature, cancelled):
        body = {"system": system, "messages": [{"role": "user", "content": message}]}
        url = f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages"
        with urlopen(url, json.dumps(body).encode()) as answer:
            return json.load(answer)["content"][0]["text"], None, False

    local = "skillgauge_adapters.models.local"
    engine = SimpleNamespace(Engine=lambda folder: SimpleNamespace(complete=complete))
    monkeypatch.setitem(sys.modules, f"{local}.engine", engine)
    monkeypatch.setattr(f"{local}.weights.fetch", lambda model: tmp_path)
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "1")
    rig = RunnerRig(runner=KERNEL.runners["local"], model="some/model", environment=point_sdk_at)
    # A model in this process meets no HTTP error.
    checks = [check for check in RUNNER_CHECKS if check.__name__ != "api_error"]

    assert run_all(checks, rig) == ["loaded", "described_without_a_call", "timeout"]
