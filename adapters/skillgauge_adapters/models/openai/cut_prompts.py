"""Noticing that a server read only part of a prompt.

Ollama cuts a prompt to fit its context without a word, and the skill is the part that is lost. The
only sign is the count of tokens that it read.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve

from skillgauge.kernel import Request, TrialError, Usage
from skillgauge_adapters.models.openai.server import Server, usage_in

_AT_LEAST_A_TOKEN = re.compile(r"[a-zA-Z]{1,16}|\d{1,3}|[^\x00-\x7f]{1,8}")
_SLACK = 1.1
_SMALLEST_CONTEXT, _USUAL_CONTEXT = 512, 2048
_PADDING, _FEWEST_OUTPUT_TOKENS = " more" * 8, 16

Item = Mapping[str, Any]
"""A message of Chat Completions, or an input item of the Responses API."""


class PromptGuard:
    """Follows the token counts of one conversation."""

    def __init__(self, server: Server, request: Request) -> None:
        self._server, self._request = server, request
        self._uncounted: int | None = None
        """The first prompt's tokens beyond its words. Every later prompt holds them too."""

    async def require_whole(self, body: Mapping[str, Any], usage: Usage | None) -> None:
        if usage is None:
            return
        key, read = "input" if "input" in body else "messages", usage.prompt_tokens
        texts = [body.get("instructions", ""), *map(_sent_text, body[key])]
        words = sum(len(_AT_LEAST_A_TOKEN.findall(text)) for text in texts)
        least = words + (self._uncounted or 0)
        # A count far under any context is no cut, unless the prompt is long: it is made up.
        is_credible = 2 * read >= _SMALLEST_CONTEXT or words > _USUAL_CONTEXT
        if is_credible and least > _SLACK * read:
            raise _cut(f"it read {read:,} tokens of at least {least:,}")
        if self._server.is_provider:
            return  # It refuses a long prompt, and a router's next machine may count differently.
        if self._uncounted is None:
            self._uncounted = max(0, read - words)
        if _is_size_of_context(read) and await self._read_when_longer(body, key) == read:
            raise _cut(f"it reads no more than {read:,} tokens")

    async def _read_when_longer(self, body: Mapping[str, Any], key: str) -> int | None:
        """The count for the same prompt with a few more words. It grows, unless it is cut."""
        *earlier, last = body[key]
        field = "output" if "output" in last else "content"
        longer = {**body, key: [*earlier, {**last, field: _padded(last[field])}]}
        brief = evolve(self._request, max_tokens=_FEWEST_OUTPUT_TOKENS)
        usage = usage_in(await self._server.complete(brief, longer))
        return usage.prompt_tokens if usage else None


def _is_size_of_context(tokens: int) -> bool:
    """Whether a cut could leave this many: a context, one less, or half of one and a few more."""
    return tokens >= _SMALLEST_CONTEXT - 1 and (tokens + 1) % _SMALLEST_CONTEXT <= 4


def _sent_text(item: Item) -> str:
    """The model's own messages count for nothing, since a template may leave parts of them out."""
    if item.get("type") == "function_call_output":
        return str(item["output"])
    if item.get("role") not in ("system", "user", "tool"):
        return ""
    content = item["content"]
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _padded(content: str | Sequence[Item]) -> str | list[Item]:
    if isinstance(content, str):
        return content + _PADDING
    return [{**p, "text": p["text"] + _PADDING} if "text" in p else p for p in content]


def _cut(sign: str) -> TrialError:
    return TrialError(
        f"the server cut the prompt: {sign}. "
        "Give it a longer context (in Ollama, OLLAMA_CONTEXT_LENGTH)"
    )
