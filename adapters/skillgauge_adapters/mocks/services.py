"""The mocked services of one trial: they answer each call, and keep the log."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from attrs import evolve

from skillgauge.kernel import (
    HTTP,
    Mock,
    MockedCall,
    MockReply,
    MockTool,
    OpenCall,
    Request,
    Service,
    ServiceCall,
    ServiceKind,
    SkillgaugeError,
    TrialError,
    explain,
)
from skillgauge_adapters.mocks.conditions import holds
from skillgauge_adapters.mocks.templates import NoSuchFile, expanded

MAX_CALLS = 1000
_LOGGED_CHARACTERS = 100_000
_UNANSWERED: Mapping[ServiceKind, int] = {"command": 127, "mcp": 1, "http": 501}
_NOT_FOUND: Mapping[ServiceKind, int] = {"command": 1, "mcp": 1, "http": 404}


class Answer(NamedTuple):
    output: bytes
    stderr: bytes = b""
    code: int = 0
    headers: Mapping[str, str] = {}

    @property
    def text(self) -> str:
        return (self.output + self.stderr).decode(errors="replace")


class MockedServices:
    def __init__(self, request: Request, stop: Callable[[Exception], None]) -> None:
        """`stop` ends the trial with an error. Calls are answered outside the trial's own task."""
        self.log: list[MockedCall] = []
        self.places: list[int] = []
        """For each call in the log, how many messages the conversation had when it was made."""
        self._request = request
        self._stop = stop
        self._services = {(each.kind, each.name): each for each in request.mocks}
        self._uses: Counter[tuple[ServiceKind, str, int]] = Counter()
        self._one_at_a_time = asyncio.Lock()

    def of_kind(self, kind: ServiceKind) -> list[Service]:
        return [service for service in self._request.mocks if service.kind == kind]

    @property
    def tools(self) -> dict[str, tuple[Service, MockTool]]:
        """The tools of the mocked MCP servers, by their names in a trace."""
        return {
            ServiceCall(kind="mcp", service=server.name, tool=tool.name).name: (server, tool)
            for server in self.of_kind("mcp")
            for tool in server.tools
        }

    @property
    def names(self) -> list[str]:
        """All that the trial can call, as a trace names it."""
        programs = [each.name for each in self.of_kind("command")]
        needs_shell = [*programs, *([HTTP] if self.of_kind("http") else ())]
        return [*self.tools, *(needs_shell if self._request.isolation else ())]

    @property
    def has_failed_trial(self) -> bool:
        return any(each.fails_trial for each in self.log)

    async def settle(self) -> None:
        """Wait for an answer whose caller gave up, so that it is logged, and paid for only once."""
        async with self._one_at_a_time:
            pass

    async def answer(self, call: ServiceCall, more: Mapping[str, Any] = {}) -> Answer:
        """`more` is the part of the input that mocks see and the log leaves out."""
        place, asked = len(self._request.progress.messages), time.monotonic()
        try:
            async with self._one_at_a_time:
                if len(self.log) >= MAX_CALLS:
                    raise TrialError(f"the trial made over {MAX_CALLS:,} calls to mocks")
                given = {**call.input, **more}
                source, reply = await self._reply(call, given)
                answer = _filled_in(reply, call.kind, given)
                logged = MockedCall(
                    call=call,
                    output=answer.text[:_LOGGED_CHARACTERS],
                    code=answer.code,
                    answered_by=source,
                    fails_trial=reply.fails_trial,
                    changes_service=reply.changes_service,
                    waited_seconds=int(time.monotonic() - asked) if source == "model" else 0,
                )
                self.log.append(logged)
                self.places.append(place)
        except SkillgaugeError as error:
            return self._give_up(call, error)
        except Exception as error:
            return self._give_up(call, TrialError(f"the mock of {call} failed: {explain(error)}"))
        await asyncio.sleep(reply.delay_seconds)
        return answer

    def _give_up(self, call: ServiceCall, error: Exception) -> Answer:
        self._stop(error)
        return _filled_in(_error(call.kind, "The trial is over.", _UNANSWERED), call.kind, {})

    async def _reply(
        self, call: ServiceCall, given: Mapping[str, Any]
    ) -> tuple[Literal["mock", "model", "nothing"], MockReply]:
        service = self._services.get((call.kind, call.service))
        number, mock = _first_match(service, call, given)
        is_open = not (mock and mock.replies) or (mock.until_changed and self._is_changed(call))
        play = self._request.play_service
        if is_open and play and service and (mock or not service.misses_are_errors):
            try:
                brief = expanded(mock.brief, given, mock.files) if mock else b""
            except NoSuchFile as error:
                return "mock", _error(call.kind, str(error), _NOT_FOUND)
            played = await play(OpenCall(call, tuple(self.log), brief.decode(errors="replace")))
            if played is not None:
                return "model", evolve(played, verbatim=True)
        if mock and mock.replies:
            self._uses[key := (call.kind, call.service, number)] += 1
            return "mock", mock.replies[min(self._uses[key], len(mock.replies)) - 1]
        return "nothing", _error(call.kind, f"There is no answer here for {call}.", _UNANSWERED)

    def _is_changed(self, call: ServiceCall) -> bool:
        changes = (each.call for each in self.log if each.changes_service)
        return any((each.kind, each.service) == (call.kind, call.service) for each in changes)


def _first_match(
    service: Service | None, call: ServiceCall, given: Mapping[str, Any]
) -> tuple[int, Mock | None]:
    for number, mock in enumerate(service.mocks if service else ()):
        if mock.tool == call.tool and all(holds(each, given) for each in mock.when):
            return number, mock
    return 0, None


def _error(kind: ServiceKind, text: str, codes: Mapping[ServiceKind, int]) -> MockReply:
    if kind == "command":
        return MockReply(stderr=f"{text}\n", code=codes[kind], verbatim=True)
    return MockReply(text=text, code=codes[kind], verbatim=True)


def _filled_in(reply: MockReply, kind: ServiceKind, given: Mapping[str, Any]) -> Answer:
    try:
        output, stderr = (
            text.encode(errors="replace") if reply.verbatim else expanded(text, given, reply.files)
            for text in (reply.text, reply.stderr)
        )
    except NoSuchFile as error:
        return _filled_in(_error(kind, str(error), _NOT_FOUND), kind, given)
    code = {"command": reply.code % 256, "mcp": int(bool(reply.code)), "http": reply.code or 200}
    return Answer(output if reply.data is None else reply.data, stderr, code[kind], reply.headers)
