"""How a scripted model acts in each real host, and trials in them."""

import asyncio
import shlex
from functools import partial

from skillgauge.kernel import Kernel, Request, Snapshot, ToolCall, TrialError
from skillgauge.testing import Reply, RunnerRig
from support.host_setup import point_at
from support.skills import write_skill

HOSTS = ("claude-code", "codex", "deepseek", "workbuddy")
MODELS = dict(
    zip(HOSTS, ("claude-sonnet-5-6", "gpt-5.5", "deepseek-flash", "glm-5.3"), strict=True)
)
INSTALLED_SKILLS = {
    "claude-code": ".claude/skills",
    "codex": ".agents/skills",
    "deepseek": ".agents/skills",
    "workbuddy": ".codebuddy/skills",
}
PROMPT = "Write a few lines about the rain in autumn."


def shell(host, command):
    if host == "codex":
        return ToolCall("exec_command", {"cmd": command, "login": False})
    name = "bash" if host == "deepseek" else "Bash"
    return ToolCall(name, {"command": command, "description": "Run a command"})


def read_file(host, path):
    if host == "codex":
        return shell(host, f"cat {shlex.quote(str(path))}")
    return ToolCall("read" if host == "deepseek" else "Read", {"file_path": str(path)})


def write_file(host, path, text):
    if host == "codex":
        return shell(host, f"printf %s {shlex.quote(text)} > {shlex.quote(str(path))}")
    name = "write" if host == "deepseek" else "Write"
    return ToolCall(name, {"file_path": str(path), "content": text})


def load_skill(host, name):
    if host == "codex":
        return read_file(host, f".agents/skills/{name}/SKILL.md")
    if host == "deepseek":
        return ToolCall("skill", {"name": name})
    return ToolCall("Skill", {"skill": name})


def in_turn(*steps):
    """A script that makes these calls one by one, then gives the last step or says "done"."""

    def script(request):
        step = (*steps, "done")[min(len(request.tool_results), len(steps))]
        return Reply(tool_calls=[step]) if isinstance(step, ToolCall) else step

    return script


def runner(host):
    return Kernel().runners[host]


def rig(host):
    return RunnerRig(
        runner=runner(host),
        model=MODELS[host],
        environment=partial(point_at, host),
        load_skill=partial(load_skill, host),
        read_file=partial(read_file, host),
        installed_skills=INSTALLED_SKILLS[host],
    )


def snapshot(root, name="haiku", body="Count the syllables.", frontmatter=""):
    description = f"Use for {name} tasks."
    text = f"---\nname: {name}\ndescription: {description}\n{frontmatter}---\n{body}\n"
    folder = write_skill(root, name, files={"SKILL.md": text})
    return Snapshot(name=name, description=description, body=body, fingerprint=name, folder=folder)


def offer(skill, **fields):
    return Request(prompt=PROMPT, skill=skill, mode="offered", **fields)


def trial(host, request, model=None, options=None):
    async def run_one():
        async with (
            asyncio.timeout(300),
            runner(host).open(model or MODELS[host], options or {}) as run,
        ):
            return await run(request)

    return once_more_if_interrupted(host, lambda: asyncio.run(run_one()))


def once_more_if_interrupted(host, work):
    """As a study does. About one run in 200, CodeBuddy crashes inside its own web server."""
    try:
        return work()
    except TrialError as error:
        if (host, error.kind) != ("workbuddy", "interrupted"):
            raise
    return work()


def program(folder, script, version="echo 1.2.3"):
    """Options that put a shell script in a host's place."""
    path = folder / "program"
    path.write_text(f'#!/bin/sh\nif [ "$1" = --version ]; then {version}; exit; fi\n{script}\n')
    path.chmod(0o700)
    return {"executable": str(path)}
