"""Mocked programs: a stand-in goes first on PATH, and over every copy of the real one."""

import asyncio
import functools
import os
import posixpath
import shlex
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from skillgauge.files.programs import PYTHON
from skillgauge.files.text import MIB
from skillgauge.kernel import Service, ServiceCall, TargetError
from skillgauge_adapters.mocks.services import Answer, MockedServices
from skillgauge_adapters.workspace.box import Box

_LONGEST_LINE_BYTES = 40 * MIB
_USUAL_FOLDERS = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")


@asynccontextmanager
async def mocked_commands(
    services: MockedServices, box: Box, *, to_host: bool
) -> AsyncIterator[None]:
    if sys.platform == "win32":
        raise TargetError("Commands cannot be mocked on Windows. Use WSL.")
    folder = box.add_folder("services")
    _install(services, box, folder)
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(_LONGEST_LINE_BYTES)
    for name in ("calls", "answers"):
        os.mkfifo(folder / name)
    # Opened before the trial could swap them, and both ways, so that neither ever ends.
    with (
        open(folder / "calls", "r+b", buffering=0) as calls,
        open(folder / "answers", "r+b", buffering=0) as answers,
    ):
        reading, _ = await loop.connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), calls
        )
        os.set_blocking(answers.fileno(), False)
        with closing(reading):
            answer = functools.partial(_answer, services, box.shown(box.cwd), to_host)
            serving = asyncio.create_task(_serve(answer, reader, answers.fileno()))
            try:
                yield
            finally:
                serving.cancel()
                await asyncio.wait([serving])


def _install(services: MockedServices, box: Box, folder: Path) -> None:
    (programs := folder / "bin").mkdir()
    (folder / "ask.py").write_bytes(_stand_in_source())
    search_path, shown = box.environ["PATH"], box.shown(folder)
    for service in services.of_kind("command"):
        words = [PYTHON, "-I", "-S", f"{shown}/ask.py", shown, service.name]
        words.append("stdin" if _reads_input(service) else "")
        (program := programs / service.name).write_text(
            f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n', encoding="utf-8"
        )
        program.chmod(0o755)
        box.replaced |= dict.fromkeys(_real_copies(service.name, search_path), program)
    box.variables["PATH"] = f"{box.shown(programs)}:{search_path}"


def _reads_input(service: Service) -> bool:
    tests = (each.path[:1] == ("stdin",) for mock in service.mocks for each in mock.when)
    texts = (reply.text for mock in service.mocks for reply in mock.replies)
    return any(tests) or any("input.stdin" in text for text in texts)


def _real_copies(name: str, search_path: str) -> Iterator[Path]:
    for folder in dict.fromkeys((*search_path.split(":"), *_USUAL_FOLDERS)):
        if os.path.isfile(path := Path(folder, name)):
            real = path.resolve()
            # One file that is many programs, as BusyBox is, must go on serving the others.
            others = (each for each in path.parent.iterdir() if each.name not in (name, real.name))
            if real.name == name or not any(e.is_symlink() and e.resolve() == real for e in others):
                yield real


async def _answer(
    services: MockedServices, top: str, to_host: bool, fields: Sequence[str]
) -> Answer:
    program, cwd, variables, stdin, *args = fields
    env = dict(each.partition("=")[::2] for each in variables.split("\0"))
    # A host asks git about its workspace. That call has passed no shell, and is not the model's.
    is_hosts_own = to_host and program == "git" and "HOME" in env and "SHLVL" not in env
    if is_hosts_own or program not in (each.name for each in services.of_kind("command")):
        return Answer(b"", code=128)
    given = {
        "args": args,
        "cwd": posixpath.relpath(cwd, top),
        **({"stdin": stdin} if stdin else {}),
    }
    return await services.answer(
        ServiceCall(kind="command", service=program, input=given),
        {"line": " ".join(args), "env": env, "stdin": stdin},
    )


async def _serve(
    answer: Callable[[Sequence[str]], Awaitable[Answer]], calls: asyncio.StreamReader, answers: int
) -> None:
    async def write(data: memoryview) -> None:
        async with writing:
            while data:
                try:
                    data = data[os.write(answers, data) :]
                except BlockingIOError:
                    await _writable(answers)

    async def take(line: bytes) -> None:
        with suppress(ValueError):  # Whatever is no whole call.
            ticket, *fields = line.removesuffix(b";\n").decode().split(",")
            if line.endswith(b";\n"):
                told = await answer([bytes.fromhex(f).decode(errors="replace") for f in fields])
                text = f"\n{ticket},{told.code},{told.output.hex()},{told.stderr.hex()}\n"
                await write(memoryview(text.encode()))

    writing = asyncio.Lock()
    # Side by side, so that the delay of a caller that was killed holds up no other.
    async with asyncio.TaskGroup() as group:
        while True:
            with suppress(ValueError):  # A line past the limit.
                group.create_task(take(await calls.readline()))
            await asyncio.sleep(0)


async def _writable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_writer(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_writer(descriptor)


@functools.cache
def _stand_in_source() -> bytes:
    return Path(__file__).with_name("stand_in.py").read_bytes()
