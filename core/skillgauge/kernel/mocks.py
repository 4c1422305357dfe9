"""Stand-ins for the services that a skill uses, and the calls that a trial makes to them."""

import shlex
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal

from attrs import field, frozen

ServiceKind = Literal["command", "mcp", "http"]

HTTP = "HTTP"
"""The name of a mocked web request among a trace's tool calls."""


@frozen
class Condition:
    """A test of one part of a call's input. It fails if the input has no such part."""

    path: tuple[str, ...]
    """Keys, or numbers that index a list. An empty path is the whole input."""
    test: Literal["equals", "subset", "glob", "one_of", "regex", "go_regex", "schema"]
    """
    - `equals`: the same JSON value.
    - `subset`: likewise, but a mapping, at any depth, may have more keys.
    - `glob`: the whole text, in which only `*` is special. A final ` *` may match nothing.
    - `one_of`: the text is one of a list of texts.
    - `regex`: a Python pattern matches somewhere in the text.
    - `go_regex`: likewise for an RE2 pattern, on the value as Go prints it (`[a b]`, `map[k:v]`).
    - `schema`: it fits a JSON Schema.

    The text of a value that is no string is its compact JSON.
    """
    value: Any


@frozen(kw_only=True)
class MockReply:
    """What a service answers."""

    text: str = ""
    """A command's output, a tool's result, or the body of a response.

    `{{input.a.0}}` stands for that part of the call's input, or for nothing if it is missing.
    `{{file:dir/{input.x}.json}}` stands for one of `files`. Other braces stay as they are.
    """
    verbatim: bool = False
    """Whether all the braces in `text` and `stderr` stay as they are."""
    files: Mapping[str, bytes] = field(factory=dict, hash=False)
    """What `{{file:PATH}}` can name, by relative POSIX path."""
    data: bytes | None = None
    """Output that is not text, in place of `text`."""
    stderr: str = ""
    code: int = 0
    """A command's exit code, or an HTTP status (0 is 200). For a tool, all but 0 is an error."""
    headers: Mapping[str, str] = field(factory=dict, hash=False)
    delay_seconds: float = 0.0
    fails_trial: str | None = None
    """If set, the call ends the trial, which fails every check for this reason."""
    changes_service: bool = False
    """Whether the call changed what the service holds. The model that plays the service says so."""


@frozen(kw_only=True)
class Mock:
    """An answer to the calls that meet all its conditions."""

    tool: str = ""
    """For an MCP server, the tool that it answers."""
    when: tuple[Condition, ...] = ()
    replies: tuple[MockReply, ...] = ()
    """Each call that it matches takes the next one, and the last one repeats."""
    brief: str = ""
    """In place of `replies`: how a model is to play the service. It is expanded like a reply."""
    files: Mapping[str, bytes] = field(factory=dict, hash=False)
    """What `{{file:PATH}}` can name in `brief`."""
    until_changed: bool = False
    """Whether `replies` hold only until a played call changes the service. A model answers then."""


@frozen
class MockTool:
    """A tool of a mocked MCP server, as the model sees it. Calls are not held to the schema."""

    name: str
    description: str = ""
    input_schema: Mapping[str, Any] = field(factory=lambda: {"type": "object"}, hash=False)


@frozen
class Service:
    """A mocked program, MCP server or web host. The first of its mocks that matches answers."""

    kind: ServiceKind
    name: str
    """The name of the program or the server, or the host, in lower case and without a port.

    A server takes the place of the plugin's server of that name. So does `plugin_PLUGIN_NAME`.
    """
    mocks: tuple[Mock, ...] = ()
    tools: tuple[MockTool, ...] = ()
    """All the tools that an MCP server offers."""
    misses_are_errors: bool = False
    """Whether a call that nothing matches is an ordinary error, which no model answers, and after
    which a failed trial still counts."""

    def replaces(self, plugin: str, server: str) -> bool:
        return self.kind == "mcp" and self.name in (server, f"plugin_{plugin}_{server}")


@frozen(kw_only=True)
class ServiceCall:
    """What a trial asked of a mocked service."""

    kind: ServiceKind
    service: str
    tool: str = ""
    input: Mapping[str, Any] = field(factory=dict, hash=False)
    """For a tool, its arguments.

    For a command, `args`, and `cwd` from the top of the workspace (`.`). `stdin`, if an argument
    such as `-` or a mock asks for it. Mocks also see `line` (the arguments, joined by spaces) and
    `env`, which are not recorded.

    For a web request, `method`, `url` and any `body`. Mocks also see `path`, `query`, `headers`
    (named in lower case) and `json` (the parsed body), which are not recorded.
    """

    @property
    def name(self) -> str:
        """The call's name among a trace's tool calls. It is the same on every host."""
        if self.kind == "mcp":
            return f"mcp__{self.service}__{self.tool}"
        return self.service if self.kind == "command" else HTTP

    def __str__(self) -> str:
        if self.kind == "command":
            return shlex.join([self.service, *self.input.get("args", ())])
        if self.kind == "http":
            return f"{self.input.get('method')} {self.input.get('url')}"
        return self.name


@frozen(kw_only=True)
class MockedCall:
    """One line of a trial's log of calls."""

    call: ServiceCall
    output: str
    """What the trial got, with a command's standard error after its output."""
    code: int = 0
    """The exit code or the HTTP status. For a tool, 1 is an error."""
    answered_by: Literal["mock", "model", "nothing"] = "mock"
    fails_trial: str | None = None
    changes_service: bool = False
    waited_seconds: int = 0
    """How long the caller waited for a model to answer, rounded down."""

    @property
    def failed(self) -> bool:
        return self.code >= 400 if self.call.kind == "http" else self.code != 0


@frozen
class OpenCall:
    """A call that a model is to answer."""

    call: ServiceCall
    earlier: tuple[MockedCall, ...] = ()
    """The trial's calls so far, to every service."""
    brief: str = ""
    """The expanded brief of the mock that matched. Empty if none matched."""


PlayService = Callable[[OpenCall], Awaitable[MockReply | None]]
"""A function that answers for a service. None leaves the call unanswered, and a `TrialError` makes
the trial an error. The reply's text is used as it is."""
