"""How an API is reached, and what each failure there means. No message holds the key."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import field, frozen, validators

from skillgauge.kernel import Target, TargetError, TrialError
from skillgauge_adapters.models.statuses import error_for

THINKING_TOKENS = 12_288
"""Thinking counts against the same limit as the answer, and new models think unasked."""
_MORE_THINKING_TOKENS = {"high": 23_808, "xhigh": 55_808, "max": 55_808}
"""Room to think, by effort. With 8,192 for the answer, the limits are 32,000 and 64,000."""
NO_KEY = "none"
"""The key for an endpoint that was given none, since the SDKs insist on one."""
_MAX_QUOTED_CHARACTERS = 300


def thinking_tokens(effort: str | None) -> int:
    return _MORE_THINKING_TOKENS.get(effort or "", THINKING_TOKENS)


def _plain_url(_: object, __: object, url: str | None) -> None:
    # It is shown in reports and stored, so it may hold no key.
    if url is not None and not re.fullmatch(r"https?://[^@?#\s]+", url):
        raise ValueError("`base_url` must start with https:// or http://, and hold no @ or ?")


@frozen(kw_only=True)
class ApiParameters:
    base_url: str | None = field(default=None, validator=_plain_url)
    api_key_env: str | None = field(
        default=None, validator=validators.optional(validators.matches_re(r"[A-Za-z_]\w*"))
    )
    max_tokens: int | None = field(default=None, validator=validators.optional(validators.ge(1)))

    def key(self, target: Target) -> str | None:
        """The API key, or None to let the SDK find it.

        The usual key is never sent to an endpoint named here.
        """
        if self.api_key_env is None:
            return NO_KEY if self.base_url else None
        if key := os.environ.get(self.api_key_env):
            return key
        raise TargetError(f"{target} needs a key. Set {self.api_key_env}.")


@frozen(kw_only=True)
class Access:
    target: Target
    url: Any
    """The client's URL, as its SDK has parsed it."""
    keys: Sequence[str] = field(repr=False)
    key_help: str
    """Where the key comes from, such as a variable's name."""
    url_variable: str
    parameters: Sequence[str] = ()
    """The user's parameters, as the API names them."""

    def require_usable(self) -> None:
        """Refuse what an SDK would report, call after call, as a lost connection."""
        if not all(key.isascii() and key.isprintable() for key in self.keys):
            raise TargetError(
                f"The key holds a line break or a stray symbol. Check {self.key_help}."
            )
        if self.url.scheme not in ("http", "https"):
            raise TargetError(
                f"{self.url_variable} must start with https:// or http://, or be unset."
            )

    def no_answer(self, error: Exception) -> TrialError:
        reason = self.quote(str(error.__cause__ or "") or str(error))
        return TrialError(f"no answer from {self.url.netloc.decode()}: {reason}", "unavailable")

    def failure(
        self, status: int, message: str, body: object, headers: Mapping[str, str]
    ) -> TargetError | TrialError:
        said = f"HTTP {status}: {self.quote(message)}"
        if status in (400, 422) and any(name in message for name in self.parameters):
            return TargetError(
                f"{self.target} does not take these parameters ({said}). Remove or change them."
            )
        return error_for(
            status,
            said,
            target=self.target,
            refusal="refused the key",
            address=self.url.netloc.decode(),
            login_help=f"Check {self.key_help}.",
            name_help=f"Check its name, and {self.url_variable}.",
            body=str(body),
            retry_after=headers.get("retry-after", ""),
            may_retry=headers.get("x-should-retry") != "false",
        )

    def quote(self, text: str) -> str:
        from skillgauge.files.masking import Masker  # Every start loads this module.

        # Masked before it is cut, which could leave half a key. Some gateways quote theirs back.
        keys = [key for key in self.keys if key != NO_KEY]
        return Masker(os.environ, keys).message(text)[:_MAX_QUOTED_CHARACTERS]


def keys_in(headers: Mapping[str, object]) -> list[str]:
    return [
        value.removeprefix("Bearer ")
        for name, value in headers.items()
        if name.lower() in ("authorization", "x-api-key") and isinstance(value, str)
    ]
