"""One trial's account at the gateway: what it may ask for, and what it has spent."""

import asyncio
import concurrent.futures
import json
import re
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from typing import Any, TypeVar

from attrs import frozen

from skillgauge.kernel import Charge, Request, TrialError, Usage
from skillgauge_adapters.hosts.driving.confinement.default_sandbox import settings_of
from skillgauge_adapters.hosts.driving.gateway.billing import Receipt, larger
from skillgauge_adapters.hosts.driving.gateway.own_models import OwnModels, plain_name
from skillgauge_adapters.hosts.driving.gateway.provider_tools import tools_of, ungranted
from skillgauge_adapters.hosts.driving.gateway.usage_limits import extra_usage_in
from skillgauge_adapters.workspace.limits import Stop

T = TypeVar("T")

_MODEL_IN_PATH = re.compile(r"/models/([\w.-]+):")
_COUNTING = re.compile("count_tokens|countTokens")


@frozen
class Call:
    """A request that may go to the provider."""

    model: str
    body: Mapping[str, Any]
    is_free: bool
    """Whether it only counts tokens."""


class Account:
    """The account of one trial's model calls, used on the gateway's threads."""

    def __init__(self, request: Request, models: OwnModels, stop: Stop) -> None:
        self._request = request
        self._models = models
        self._most = (request.isolation or settings_of(request)).requests
        self._requests = 0
        self._charges: list[Charge] = []
        self._loop = asyncio.get_running_loop()
        self._waits: set[concurrent.futures.Future[Any]] = set()
        self._is_open = True
        self._last: Receipt | None = None
        self._receipts: list[Receipt] = []
        self._has_tools = False
        self._limit: TrialError | None = None
        self._lock = threading.Lock()
        self.stop = stop
        """Ends the trial as an error, so that a refusal is never held against the skill."""

    def admit(self, path: str, content: bytes) -> Call:
        """Check a request, and return it as a call.

        Raises `TrialError` to refuse, and `ValueError` where any provider would refuse too.
        """
        body = json.loads(content, object_pairs_hook=_unambiguous)
        if not isinstance(body, dict):
            raise ValueError("the request is not a JSON object")
        if len({key.casefold() for key in body}) < len(body):
            raise ValueError("the request has a key twice")
        asked = {key.casefold(): value for key, value in body.items()}
        # With no name, a server may choose any model.
        models = [*_MODEL_IN_PATH.findall(path), *_models_in(asked)] or [""]
        if feature := ungranted(asked, self._request.allowed_tools):
            raise TrialError(f"the trial asked the model's provider for {feature}")
        with self._lock:
            for model in models:
                if not self._models.admit(model, has_tools=bool(tools_of(asked))):
                    raise TrialError(
                        f"the trial called the model {model[:80]!r}, which is not its own "
                        "(`models` under [sandbox] in the settings allows more)"
                    )
            self._requests += 1
            if self._requests > self._most:
                raise TrialError(
                    f"the trial sent over {self._most:,} requests to its model "
                    "(`requests` under [sandbox] in the settings)"
                )
        return Call(plain_name(models[0]), body, is_free=bool(_COUNTING.search(path)))

    def wait_for_turn(self) -> None:
        """Wait until the study lets a request go. Raises `TrialError` if it never will."""
        self._on_loop(self._request.gate.admit)
        if self._limit:
            raise self._limit

    def stop_at(self, limit: TrialError) -> None:
        """End the trial at a usage limit, even a subagent's. The host may still ask once more."""
        self._limit = limit
        self.stop(limit)

    def wait_to_retry(self, error: TrialError) -> bool:
        return self._on_loop(lambda: self._request.gate.wait_to_retry(error))

    def note_answer(self, headers: Mapping[str, str]) -> None:
        if not self._request.extra_usage:  # The answer is kept, since it may end the trial.
            self._limit = self._limit or extra_usage_in(headers)
        self._loop.call_soon_threadsafe(self._request.gate.note_answer)

    def close(self) -> None:
        """End every wait, since the trial is over."""
        with self._lock:
            self._is_open = False
            for wait in self._waits:
                wait.cancel()

    def _on_loop(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        with self._lock:
            if not self._is_open:
                raise ConnectionAbortedError
            self._waits.add(wait := asyncio.run_coroutine_threadsafe(work(), self._loop))
        try:
            return wait.result()
        except concurrent.futures.CancelledError:
            raise ConnectionAbortedError from None

    def is_chore(self, call: Call) -> bool:
        """Beside a conversation with tools, a call without them is a chore, such as a title."""
        return self._has_tools and not tools_of(call.body)

    def add(self, call: Call, receipt: Receipt) -> None:
        """Record a call before it is sent, so that an answer cut short still counts in part."""
        if call.is_free:
            return
        receipt.charge.model = call.model
        self._charges.append(receipt.charge)
        self._request.progress.charges.append(receipt.charge)
        self._receipts.append(receipt)
        if not self.is_chore(call):
            self._last, self._has_tools = receipt, bool(tools_of(call.body))

    def served_for(self, model: str) -> str | None:
        """The model that first answered to this name."""
        own = (each for each in tuple(self._receipts) if each.charge.model == plain_name(model))
        return next((each.served for each in own if each.served), None)

    def report_progress(self) -> None:
        self._request.progress.usage = larger(self._request.progress.usage, self.spent)

    @property
    def was_cut(self) -> bool:
        """Whether a token limit ended the conversation's last answer. Some hosts do not say."""
        return self._last is not None and self._last.was_cut

    @property
    def spent(self) -> Usage | None:
        """The tokens of all the answers that held counts, or None if none did."""
        spent = sum((each.usage for each in tuple(self._charges) if each.usage), Usage())
        return None if spent == Usage() else spent

    @property
    def models_paid(self) -> set[str]:
        paid = (each for each in tuple(self._charges) if each.usage not in (None, Usage()))
        return {each.model or "" for each in paid}


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key: the provider might take the value that was not checked."""
    if len(table := dict(pairs)) < len(pairs):
        raise ValueError("the request has a key twice")
    return table


def _models_in(body: Mapping[str, Any]) -> Iterator[str]:
    """Every model that a request names, including fallbacks and the model of a tool."""
    others = (body.get(key) or [] for key in ("models", "fallbacks"))
    named = [body, *tools_of(body), *(each for some in others for each in _listed(some))]
    for each in named:
        if model := each.get("model") if isinstance(each, dict) else each:
            yield str(model)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
