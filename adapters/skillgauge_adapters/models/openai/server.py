"""One server that speaks Chat Completions: which token limit it takes, and how it fails."""

import os
import re
from collections.abc import Mapping
from typing import Any

import httpx2
import openai

from skillgauge.kernel import Target, TargetError, TrialError
from skillgauge_adapters.models.access import NO_KEY, THINKING_TOKENS, Access, keys_in
from skillgauge_adapters.models.catalogue import provider_at
from skillgauge_adapters.models.openai.parameters import OpenAIParameters

_OLD_FIELD, _NEW_FIELD = "max_tokens", "max_completion_tokens"
_UNKNOWN_FIELD = re.compile(r"(?i)unsupported|not supported|unknown|unrecognized|not permitted")
_TOO_MANY = re.compile(r"(?i)max_(completion_)?tokens|in the (completion|output)|output tokens")
_NO_TOOLS = re.compile(
    r"(?i)not support (tools|function call)|enable-auto-tool-choice|support tool use|--jinja"
)
_FILTERED = re.compile(r"(?i)content.?(filter|policy)|flagged|moderation|content exists risk")


class FilteredError(Exception):
    """The provider would not let the model see the prompt."""


class CompletionsServer:
    def __init__(self, target: Target, chosen: OpenAIParameters) -> None:
        self.model = target.model
        provider = provider_at(chosen.url)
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
        self._fields = chosen.request_fields()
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

    async def complete(self, request: Mapping[str, Any], case_limit: int | None) -> dict[str, Any]:
        """The answer, which has a first choice with a message."""
        limit = self._chosen.max_tokens or (case_limit and case_limit + THINKING_TOKENS)
        may_swap = self._chosen.token_limit_field is None
        while True:
            name = self._limit_field
            extra = self._fields | ({name: limit} if limit else {})
            status, answer, headers = await self._post({**request, **extra})
            if (fault := _fault_in(status, answer)) is None:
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
            else:
                raise self._failure(status, message, answer, headers)

    async def _post(self, request: Mapping[str, Any]) -> tuple[int, Any, Mapping[str, str]]:
        try:
            # Plain JSON both ways: servers add keys of their own, and want them back.
            body = {"model": self.model, **request}
            response = await self.client.post(
                "/chat/completions", body=body, cast_to=httpx2.Response
            )
            return 200, response.json(), response.headers
        except openai.APIConnectionError as error:
            raise self._access.no_answer(error) from None
        except openai.APIStatusError as error:
            return error.status_code, {"error": error.body or error.message}, error.response.headers
        except ValueError:
            return 200, None, {}

    def _failure(
        self, status: int, message: str, answer: object, headers: Mapping[str, str]
    ) -> Exception:
        if _NO_TOOLS.search(message):
            way_out = "Turn them on in the server, or add ,tools=false to the target."
            return self._unusable("cannot call tools", message, way_out)
        if status in (400, 403) and _FILTERED.search(str(answer)):
            return FilteredError(self._access.quote(message))
        return self._access.failure(status, message, answer, headers)

    def _unusable(self, what: str, message: str, way_out: str = "") -> TargetError:
        said = self._access.quote(message)
        return TargetError(f"{self._access.target} {what} ({said}). {way_out}".strip())


def _fault_in(status: int, answer: Any) -> tuple[int, str] | None:
    """The failure that an answer reports, if any.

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
