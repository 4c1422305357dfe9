"""What a scripted server's script is given, and what it gives back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from attrs import field, frozen

from skillgauge.kernel import ToolCall, Usage


@frozen(kw_only=True)
class ModelRequest:
    """One call to the server."""

    body: Mapping[str, Any]
    headers: Mapping[str, str]
    prompt: str
    """The text of the user's messages."""
    tools: Sequence[str]
    tool_results: Sequence[str]
    """The tool results so far. Their number tells how far the conversation has come."""

    @property
    def model(self) -> str:
        return str(self.body.get("model", ""))

    def mentions(self, text: str) -> bool:
        """Whether the text is anywhere in what the model was sent."""
        return json.dumps(text)[1:-1] in json.dumps(self.body)


@frozen
class Reply:
    """What a script answers: text, tool calls, an HTTP error, a delay or a dropped connection."""

    text: str = ""
    tool_calls: Sequence[ToolCall] = ()
    status: int = 200
    """The HTTP status. Any but 200 makes the reply an error, with `text` as the message."""
    model: str | None = None
    """The model to report as served, if not the one asked for."""
    usage: Usage = field(factory=lambda: Usage(100, 20))
    stop_reason: str | None = None
    headers: Mapping[str, str] = field(factory=dict)
    delay: float = 0.0
    disconnect: bool = False
    """Drop the connection without an answer."""
    breaks_off: bool = False
    """Drop the connection halfway: in a stream, after the first event."""
    reasoning: str = ""
    """In the Responses API, the encrypted content of a reasoning item before the answer."""
    error: Mapping[str, Any] = field(factory=dict)
    """Fields to set in the `error` object of a reply whose status is not 200."""


class WireFormat(Protocol):
    """A module that speaks one API."""

    def parse(self, body: Mapping[str, Any], headers: Mapping[str, str]) -> ModelRequest: ...

    def error(self, reply: Reply) -> dict[str, Any]: ...

    def answer(self, request: ModelRequest, reply: Reply) -> dict[str, Any]: ...

    def events(self, request: ModelRequest, reply: Reply) -> Iterator[dict[str, Any] | str]: ...


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return str(content or "")
