"""What every runner must do, checked against a scripted server."""

import asyncio
import os
import re
import tempfile
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

from attrs import field, frozen

from skillgauge.kernel import (
    DescribesModels,
    File,
    Mode,
    ModelInfo,
    Request,
    Runner,
    RunTrial,
    Snapshot,
    ToolCall,
    Trace,
    TrialError,
)
from skillgauge.testing.conformance.expecting import expect, only_if
from skillgauge.testing.script import ModelRequest, Reply
from skillgauge.testing.server import ScriptedServer

T = TypeVar("T")

_PATIENCE_SECONDS = 600
_PROMPT = "Write a few lines about the rain."
_RETRY_AT_ONCE = {"retry-after-ms": "10", "retry-after": "0"}
_PARTS = ("DESCRIPTION", "BODY")
_ANSWER = "It rains. 雨"


def _not_given(_: str) -> ToolCall:
    raise AssertionError("The rig of a runner that offers skills needs load_skill and read_file.")


@frozen(kw_only=True)
class RunnerRig:
    """A runner, and what the checks must know to play its model and its user."""

    runner: Runner
    model: str
    environment: Callable[[str, Path], Mapping[str, str]]
    """A function from the server's URL and an empty home to every variable the runner may see."""
    load_skill: Callable[[str], ToolCall] = _not_given
    """For the `offered` mode: the call by which a model chooses the skill of this name."""
    read_file: Callable[[str], ToolCall] = _not_given
    """For the `offered` mode: the call by which a model reads this file of its workspace."""
    installed_skills: str | None = None
    """For a host: the folder, relative to the home, in which a user installs skills."""
    options: Mapping[str, Any] = field(factory=dict)


def loaded(rig: RunnerRig) -> None:
    _only_in("loaded", rig)
    with _staged(rig, lambda _: _ANSWER) as stage:
        trace = stage.trial(Request(prompt=_PROMPT, skill=stage.skill("haiku", "STAGED")))
        stage.trial(Request(prompt=_PROMPT, withheld="haiku"))
    seen = [(each.mentions(_PROMPT), each.mentions("STAGED-BODY")) for each in stage.requests]
    expect(seen, [(True, True), (True, False)], "the prompt and the body, with and without a skill")
    expect((trace.output, trace.model), (_ANSWER, rig.model), "the output and the model")
    if trace.usage is not None:
        spent = (trace.usage.input_tokens, trace.usage.output_tokens)
        expect(spent, (100, 20), "the input and output tokens")


def described_without_a_call(rig: RunnerRig) -> None:
    only_if(isinstance(rig.runner, DescribesModels), "it does not describe models")
    with _staged(rig, lambda _: _ANSWER) as stage:
        expect(type(_describe(rig)), ModelInfo, "what `describe` gives")
    expect(len(stage.requests), 0, "the number of model calls")


def triggered(rig: RunnerRig) -> None:
    _only_in("offered", rig)
    with _staged(rig, _calling(rig.load_skill("haiku"))) as stage:
        trace = stage.trial(stage.offer("STAGED"))
    expect(trace.assets_used, ("haiku",), "the skills used")
    expect(len(stage.requests), 2, "the number of model calls")
    first, last = stage.requests
    expect((trace.output, trace.model), (_ANSWER, rig.model), "the output and the model")
    expect(first.mentions("STAGED-DESCRIPTION"), True, "whether the skill was listed")
    expect(first.mentions("STAGED-BODY"), False, "whether its body came before it was chosen")
    expect(last.mentions("STAGED-BODY"), True, "whether its body came once it was chosen")
    spent = trace.usage and (trace.usage.input_tokens, trace.usage.output_tokens)
    expect(spent, (200, 40), "the input and output tokens of two calls")


def not_triggered(rig: RunnerRig) -> None:
    _only_in("offered", rig)
    # Naming a skill in prose is not choosing it.
    with _staged(rig, lambda _: "I could use the haiku skill, haiku/SKILL.md.") as stage:
        trace = stage.trial(stage.offer("STAGED"))
    expect(trace.assets_used, (), "the skills used")


def triggered_after_unrelated_tool_calls(rig: RunnerRig) -> None:
    _only_in("offered", rig)
    calls = (rig.read_file("notes.txt"), rig.load_skill("limerick"), rig.load_skill("haiku"))
    with _staged(rig, _calling(*calls)) as stage:
        rival, notes = stage.skill("limerick", "RIVAL"), File("notes.txt", b"FROM-THE-CASE\n")
        trace = stage.trial(stage.offer("STAGED", rivals=(rival,), files=(notes,)))
    expect(trace.assets_used, ("limerick", "haiku"), "the skills used")
    expect(len(trace.tool_calls or ()), len(calls), "the number of tool calls")
    expect(stage.requests[-1].mentions("FROM-THE-CASE"), True, "whether the case's file was read")


def api_error(rig: RunnerRig) -> None:
    with _staged(rig, lambda _: Reply("broken", status=500, headers=_RETRY_AT_ONCE)) as stage:
        try:
            ending: object = stage.trial(stage.offer("STAGED"))
        except TrialError as error:
            ending = error.kind
    expect(ending, "unavailable", "the ending of a trial that met HTTP 500")


def timeout(rig: RunnerRig) -> None:
    import psutil

    called = threading.Event()

    def hang(_: ModelRequest) -> Reply:
        called.set()
        return Reply(delay=_PATIENCE_SECONDS)

    async def cancel_once_called(run: RunTrial) -> tuple[bool, list[psutil.Process]]:
        before = set(psutil.Process().children(recursive=True))
        trial = asyncio.ensure_future(run(stage.offer("STAGED")))
        trial.add_done_callback(lambda _: called.set())
        await asyncio.to_thread(called.wait, _PATIENCE_SECONDS)
        started = set(psutil.Process().children(recursive=True)) - before
        trial.cancel()
        await asyncio.wait([trial])
        return trial.cancelled(), psutil.wait_procs(started, timeout=10)[1]

    with _staged(rig, hang) as stage:
        cancelled, survivors = stage.session(cancel_once_called)
    expect(cancelled, True, "whether the trial ended by being cancelled")
    expect(survivors, [], "the processes still running")


def installed_copy(rig: RunnerRig) -> None:
    _only_in("offered", rig)
    only_if(rig.installed_skills, "it has no installed skills")
    with _staged(rig, _calling(rig.load_skill("haiku"))) as stage:
        for name in ("haiku", "limerick"):
            stage.skill(name, "INSTALLED", stage.home / f"{rig.installed_skills}/{name}")
        with_skill = stage.trial(stage.offer("STAGED"))
        staged = any(request.mentions("STAGED-BODY") for request in stage.requests)
        without = stage.trial(Request(prompt=_PROMPT, mode="offered", withheld="haiku"))
    expect((with_skill.assets_used, staged), (("haiku",), True), "the use of the arm's own copy")
    expect(without.assets_used, (), "the skills used without it")
    leaked = any(r.mentions(f"INSTALLED-{part}") for r in stage.requests for part in _PARTS)
    expect(leaked, False, "whether an installed skill reached the model")


def ten_at_once(rig: RunnerRig) -> None:
    marks = [f"COPY{number}" for number in range(10)]
    all_started = threading.Barrier(len(marks), timeout=_PATIENCE_SECONDS)
    offers = "offered" in rig.runner.modes
    call = rig.load_skill("haiku") if offers else None

    def echo_marks(request: ModelRequest) -> Reply | str:
        if not request.tool_results:
            all_started.wait()
            if call:
                return Reply(tool_calls=[call])
        # In the `loaded` mode a runner may leave the description out.
        pattern = r"COPY\d-[A-Z]+" if offers else r"COPY\d-BODY"
        return " ".join(sorted(set(re.findall(pattern, str(request.body)))))

    async def run_all(run: RunTrial) -> list[Trace]:
        try:
            return await asyncio.gather(*(run(stage.offer(mark)) for mark in marks))
        finally:
            all_started.abort()

    with _staged(rig, echo_marks) as stage:
        only_if((_describe(rig).max_jobs or len(marks)) >= len(marks), "it runs fewer at once")
        traces = stage.session(run_all)
    own = [f"{mark}-BODY" + (f" {mark}-DESCRIPTION" if offers else "") for mark in marks]
    expect([trace.output for trace in traces], own, "what each trial saw")
    if offers:
        expect({trace.assets_used for trace in traces}, {("haiku",)}, "the skills used")


RUNNER_CHECKS: Sequence[Callable[[RunnerRig], None]] = (
    loaded,
    described_without_a_call,
    triggered,
    not_triggered,
    triggered_after_unrelated_tool_calls,
    api_error,
    timeout,
    installed_copy,
    ten_at_once,
)


@frozen
class _Stage:
    rig: RunnerRig
    home: Path
    requests: Sequence[ModelRequest]

    def skill(self, name: str, mark: str, folder: Path | None = None) -> Snapshot:
        folder = folder or self.home.parent / "snapshots" / mark
        description, body = (f"{mark}-{part}" for part in _PARTS)
        folder.mkdir(parents=True)
        text = f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"
        (folder / "SKILL.md").write_text(text)
        return Snapshot(
            name=name, description=description, body=body, fingerprint=mark, folder=folder
        )

    def offer(self, mark: str, **fields: Any) -> Request:
        """A request that offers the skill, or loads it if the runner cannot offer it."""
        mode: Mode = "offered" if "offered" in self.rig.runner.modes else "loaded"
        return Request(prompt=_PROMPT, skill=self.skill("haiku", mark), mode=mode, **fields)

    def trial(self, request: Request) -> Trace:
        return self.session(lambda run: run(request))

    def session(self, use: Callable[[RunTrial], Awaitable[T]]) -> T:
        async def opened() -> T:
            session = self.rig.runner.open(self.rig.model, self.rig.options)
            async with asyncio.timeout(_PATIENCE_SECONDS), session as run:
                return await use(run)

        return asyncio.run(opened())


@contextmanager
def _staged(rig: RunnerRig, script: Callable[[ModelRequest], Reply | str]) -> Iterator[_Stage]:
    with tempfile.TemporaryDirectory() as root, ScriptedServer(script) as server:
        home = Path(root, "home")
        home.mkdir()
        environment = {"HOME": str(home), **rig.environment(server.url, home)}
        with mock.patch.dict(os.environ, environment, clear=True):
            yield _Stage(rig, home, server.requests)


def _only_in(mode: Mode, rig: RunnerRig) -> None:
    only_if(mode in rig.runner.modes, f"it has no `{mode}` mode")


def _describe(rig: RunnerRig) -> ModelInfo:
    if isinstance(rig.runner, DescribesModels):
        return rig.runner.describe(rig.model, rig.options)
    return ModelInfo()


def _calling(*calls: ToolCall) -> Callable[[ModelRequest], Reply | str]:
    def script(request: ModelRequest) -> Reply | str:
        done = len(request.tool_results)
        return Reply(tool_calls=[calls[done]]) if done < len(calls) else _ANSWER

    return script
