"""One server that speaks an API of OpenAI's: which token limit it takes, and how it fails.

In Chat Completions, OpenAI and Azure are first sent `max_completion_tokens`, and others
`max_tokens`. An error inside HTTP 200 is handled by the status that it names.
"""

import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import quote

import httpx2
import openai

from skillgauge.kernel import Charge, Lifecycle, Request, Target, TargetError, TrialError, Usage
from skillgauge_adapters.models.access import NO_KEY, Access, keys_in, thinking_tokens
from skillgauge_adapters.models.catalogue import provider_at
from skillgauge_adapters.models.openai.parameters import OpenAIParameters
from skillgauge_adapters.models.sending import send, waive, was_never_sent

_OLD_FIELD, _NEW_FIELD = "max_tokens", "max_completion_tokens"
_UNKNOWN_FIELD = re.compile(r"(?i)unsupported|not supported|unknown|unrecognized|not permitted")
_TOO_MANY = re.compile(
    r"(?i)max_(completion_|output_)?tokens|in the (completion|output)|output tokens"
)
_NO_TOOLS = re.compile(
    r"(?i)not support (tools|function call)|enable-auto-tool-choice|support tool use|--jinja"
)
_FILTERED = re.compile(
    r"(?i)content.?(filter|policy)|flagged|moderation|content exists risk|(bio|cyber)_policy"
    r"|misalignment_policy"
)
_NEEDS_RESPONSES = re.compile(r"(?i)v1/responses|responses api")
_NO_REASONING = re.compile(r"(?i)encrypted.content")
_FAILED_WITH = {"server_error": 500, "rate_limit_exceeded": 429}
"""The status that a failed response's code stands for. Any other is the request's own fault."""


class FilteredError(Exception):
    """The provider would not let the model see the prompt."""


class Server:
    def __init__(self, target: Target, chosen: OpenAIParameters) -> None:
        self.model = target.model
        provider = provider_at(chosen.url)
        self.is_provider = bool(provider)
        key = chosen.key(target) or os.environ.get("OPENAI_API_KEY")
        variable = chosen.api_key_env or "OPENAI_API_KEY"
        if chosen.base_url and not chosen.api_key_env:
            variable = "api_key_env, the variable that holds its key"
        if provider and key in (None, "", NO_KEY):
            raise TargetError(f"{target} needs a key. Set {variable}.")
        # The engine owns retries and the trial's timeout, for every runner alike.
        self.client = openai.AsyncOpenAI(
            api_key=key or NO_KEY,
            base_url=chosen.base_url or os.environ.get("OPENAI_BASE_URL") or chosen.url,
            max_retries=0,
            timeout=openai.Timeout(None, connect=10),
        )
        self.uses_responses = chosen.uses_responses(target.model)
        self._fields = chosen.request_fields(for_responses=self.uses_responses)
        self._access = Access(
            target=target,
            url=self.client.base_url,
            keys=[*filter(None, [key]), *keys_in(self.client.default_headers)],
            key_help=variable,
            url_variable="base_url" if chosen.base_url else "OPENAI_BASE_URL",
            parameters=list(self._fields),
        )
        self._access.require_usable()
        self._chosen = chosen
        # OpenAI refuses the old field for some models, and Ollama passes over the new one.
        usual = _NEW_FIELD if provider in ("openai", "azure") else _OLD_FIELD
        self._limit_field = chosen.token_limit_field or usual
        self._path = "/chat/completions"
        if self.uses_responses:
            self._path, self._limit_field = "/responses", "max_output_tokens"
            # With nothing stored, the reasoning must come back to us for the next step to have it.
            self._fields |= {"store": False, "include": ["reasoning.encrypted_content"]}

    async def lifecycle(self, model: str) -> Lifecycle:
        response = await self.client.get(f"/models/{quote(model)}", cast_to=httpx2.Response)
        if not (day := response.json().get("shutdown_date")):
            return Lifecycle("active")
        return Lifecycle("deprecated", datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp())

    def has_own_limit(self, request: Request) -> bool:
        return bool(self._chosen.max_tokens or request.max_tokens)

    async def complete(self, request: Request, body: Mapping[str, Any]) -> dict[str, Any]:
        """The answer. It has an `output`, or a first choice with a message."""
        return await send(request, partial(self._attempt, body, request.max_tokens))

    async def _attempt(
        self, body: Mapping[str, Any], case_limit: int | None, charge: Charge
    ) -> dict[str, Any]:
        room = thinking_tokens(self._chosen.effort)
        limit = self._chosen.max_tokens or (case_limit and case_limit + room)
        may_swap = self._chosen.token_limit_field is None and not self.uses_responses
        while True:
            name = self._limit_field
            extra = self._fields | ({name: limit} if limit else {})
            charge.usage, charge.is_whole, charge.max_output_tokens = None, False, limit or 0
            status, answer, headers = await self._post({**body, **extra}, charge)
            read_fault = _fault_in_response if self.uses_responses else _fault_in_completion
            if (fault := read_fault(status, answer)) is None:
                return dict(answer)
            status, message = fault
            is_about_limit = bool(limit) and status in (400, 422)
            if is_about_limit and may_swap and name in message and _UNKNOWN_FIELD.search(message):
                self._limit_field = _NEW_FIELD if name == _OLD_FIELD else _OLD_FIELD
                may_swap = False
            elif is_about_limit and _TOO_MANY.search(message) and limit != case_limit:
                if self._chosen.max_tokens:
                    raise self._unusable("does not take that max_tokens", message)
                limit = case_limit  # A small model has no room to think.
            elif status == 400 and "include" in extra and _NO_REASONING.search(message):
                self._fields.pop("include", None)  # This model does not reason.
            else:
                raise self._failure(status, message, answer, headers)

    async def _post(
        self, body: Mapping[str, Any], charge: Charge
    ) -> tuple[int, Any, Mapping[str, str]]:
        try:
            # Plain JSON both ways: servers add keys of their own, and want them back.
            response = await self.client.post(
                self._path, body={"model": self.model, **body}, cast_to=httpx2.Response
            )
            answer = response.json()
        except openai.APIConnectionError as error:
            if was_never_sent(error.__cause__):
                waive(charge)
            raise self._access.no_answer(error) from None
        except openai.APIStatusError as error:
            waive(charge)
            return error.status_code, {"error": error.body or error.message}, error.response.headers
        except ValueError:
            return 200, None, {}
        if isinstance(answer, dict):
            charge.model, charge.usage = answer.get("model"), usage_in(answer)
            charge.is_whole = True
        return 200, answer, response.headers

    def _failure(
        self, status: int, message: str, answer: object, headers: Mapping[str, str]
    ) -> Exception:
        if not self.uses_responses and _NEEDS_RESPONSES.search(message):
            way_out = "Add ,api=responses to the target."
            return self._unusable("needs the Responses API", message, way_out)
        if _NO_TOOLS.search(message):
            way_out = "Turn them on in the server, or add ,tools=false to the target."
            return self._unusable("cannot call tools", message, way_out)
        if status in (400, 403) and _FILTERED.search(str(answer)):
            return FilteredError(self._access.quote(message))
        if self.uses_responses and status in (404, 405) and "model" not in message.lower():
            way_out = "Check its address, or add ,api=chat to the target."
            return self._unusable("has no Responses API", message, way_out)
        return self._access.failure(status, message, answer, headers)

    def _unusable(self, what: str, message: str, way_out: str = "") -> TargetError:
        said = self._access.quote(message)
        return TargetError(f"{self._access.target} {what} ({said}). {way_out}".strip())


def usage_in(answer: Mapping[str, Any]) -> Usage | None:
    """The tokens of an answer from either API."""
    counts = answer.get("usage") or {}
    sent = counts.get("prompt_tokens") or counts.get("input_tokens")
    said = counts.get("completion_tokens", counts.get("output_tokens"))
    if not sent or said is None:
        return None
    details = counts.get("prompt_tokens_details") or counts.get("input_tokens_details") or {}
    read = details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens") or 0
    written = details.get("cache_write_tokens") or 0
    # Most servers count reasoning as part of the output. The others have it only in the total.
    output = max(said, (counts.get("total_tokens") or 0) - sent)
    return Usage(max(0, sent - read - written), output, read, written)


def _fault_in_response(status: int, answer: Any) -> tuple[int, str] | None:
    """The failure that an answer of the Responses API reports, if any."""
    error = answer.get("error") if isinstance(answer, dict) else None
    if isinstance(error, dict):
        own = _FAILED_WITH.get(str(error.get("code")), 400) if status == 200 else status
        return own, str(error.get("message") or error)
    if error:
        return status, str(error)
    if not (isinstance(answer, dict) and isinstance(answer.get("output"), list)):
        raise TrialError("the endpoint's answer is not a response", "unavailable")
    if answer.get("status") not in (None, "completed", "incomplete"):
        return status, f"the response is {answer['status']}"
    return None


def _fault_in_completion(status: int, answer: Any) -> tuple[int, str] | None:
    """The failure that an answer of Chat Completions reports, if any.

    OpenRouter reports a failure during generation with the status 200.
    """
    choices = answer.get("choices") if isinstance(answer, dict) else None
    first = choices[0] if isinstance(choices, list) and choices else None
    choice = first if isinstance(first, dict) else {}
    error = (answer.get("error") if isinstance(answer, dict) else None) or choice.get("error")
    if isinstance(error, dict):
        code = str(error.get("code"))
        own = int(code) if status == 200 and re.fullmatch(r"[45]\d\d", code) else status
        return own, str(error.get("message") or error)
    if error or choice.get("finish_reason") in ("error", "insufficient_system_resource"):
        return status, str(error or "the server failed while it was answering")
    if not isinstance(choice.get("message"), dict):
        raise TrialError("the endpoint's answer is not a chat completion", "unavailable")
    return None
