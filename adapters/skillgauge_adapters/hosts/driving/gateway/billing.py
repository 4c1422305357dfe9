"""Reading token counts from a provider's answers, and putting them on a trial's bill."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from attrs import astuple, evolve

from skillgauge.kernel import Charge, Price, Trace, Usage
from skillgauge_adapters.workspace.process import MAX_LINE_BYTES

_CUT = re.compile(rb'"(stop_reason|finish_reason|finishReason)": ?"(max_tokens|length|MAX_TOKENS)"')


class Receipt:
    """The tokens of one request. A stream repeats and updates its counts, so they never add up."""

    def __init__(self, path: str, *, hides_usage: bool = False) -> None:
        self._is_messages = "/messages" in path
        self._hides_usage = hides_usage
        """Whether to hide the chunk with the counts: the caller did not ask for it, and may fail on
        it."""
        self._counts: dict[str, Any] = {}
        self.charge = Charge()
        self.served: str | None = None
        """The model that the answer names."""
        self.was_cut = False
        """Whether a token limit ended the answer."""

    @property
    def usage(self) -> Usage | None:
        return self.charge.usage

    def passing(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Reads an answer on its way to the caller, whether it is streamed or not."""
        whole = bytearray()
        for lines in _whole_lines(chunks):
            kept = []
            for line in lines:
                self.was_cut |= _CUT.search(line) is not None
                if not line.startswith(b"data:"):
                    whole += line if len(whole) < MAX_LINE_BYTES else b""
                elif b"usage" in line and self._is_hidden(self._read(line[5:])):
                    continue
                kept.append(line)
            yield b"".join(kept)
        self._read(bytes(whole))
        self.charge.is_whole = True

    def _total(self) -> Usage | None:
        def count(*paths: str) -> int:
            return max(_number(self._counts, path) for path in paths)

        said = count("output_tokens", "completion_tokens", "candidatesTokenCount")
        sent = count("input_tokens", "prompt_tokens", "promptTokenCount")
        read = count(
            *("cache_read_input_tokens", "prompt_cache_hit_tokens", "cachedContentTokenCount"),
            *("input_tokens_details.cached_tokens", "prompt_tokens_details.cached_tokens"),
        )
        written = count(
            "cache_creation_input_tokens",
            *(f"{kind}_tokens_details.cache_write_tokens" for kind in ("input", "prompt")),
        )
        # Only the Messages API leaves cached tokens out of its input count.
        fresh = sent if self._is_messages else max(0, sent - read - written)
        fresh += count("toolUsePromptTokenCount")
        usage = Usage(fresh, said + count("thoughtsTokenCount"), read, written)
        return None if usage == Usage() else usage

    def _read(self, text: bytes) -> object:
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            return None
        for event in data if isinstance(data, list) else [data]:
            match event:
                case {"model": str(model)} | {"message": {"model": str(model)}}:
                    self.served = model
            match event:
                case (
                    {"usage": dict(counts)}
                    | {"usageMetadata": dict(counts)}
                    | {"message": {"usage": dict(counts)}}
                    | {"response": {"usage": dict(counts)}}
                ):
                    self._counts |= {name: value for name, value in counts.items() if value}
                    self.charge.usage = self._total()
        return data

    def _is_hidden(self, event: object) -> bool:
        return self._hides_usage and isinstance(event, dict) and event.get("choices") == []


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    rest = bytearray()
    for chunk in chunks:
        ended, newline, begun = chunk.rpartition(b"\n")
        if newline or len(rest) > MAX_LINE_BYTES:
            yield bytes(rest + ended + newline).splitlines(keepends=True)
            rest.clear()
        rest += begun
    yield [bytes(rest)]


def _number(counts: Any, path: str) -> int:
    for key in path.split("."):
        counts = counts.get(key) if isinstance(counts, dict) else None
    return counts if isinstance(counts, int) and counts > 0 else 0


def larger(reported: Usage | None, carried: Usage | None) -> Usage | None:
    """The larger of two counts of the same trial.

    Each may have missed some requests, so they are never added.
    """
    if reported is None or carried is None:
        return reported or carried
    # The input is taken whole, since the two may split it between fresh and cached differently.
    inputs = max(reported, carried, key=lambda usage: usage.prompt_tokens)
    return evolve(inputs, output_tokens=max(reported.output_tokens, carried.output_tokens))


def billed(trace: Trace, carried: Usage | None, prices: Sequence[Price | None]) -> Trace:
    """Adds the calls that the host did not report. `prices` are those of the models called."""
    usage = larger(trace.usage, carried)
    if usage is None or usage == trace.usage:
        return trace
    cost = None  # The study works it out from the requests.
    if trace.usage is not None and trace.cost_usd is not None and all(prices):
        # The host's own figure may hold fees that list prices lack. The study takes the larger.
        pairs = zip(astuple(usage), astuple(trace.usage), strict=True)
        more = Usage(*(max(0, whole - part) for whole, part in pairs))
        cost = trace.cost_usd + min(price.of(more) for price in prices if price)
    return evolve(trace, usage=usage, cost_usd=cost)
