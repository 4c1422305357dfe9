"""What a study calls: `RUNNER:MODEL,KEY=VALUE`."""

import json
import re
from collections.abc import Mapping
from typing import Any, Self

from attrs import evolve, field, frozen

from skillgauge.kernel.cases import ONLY_WHEN_SET
from skillgauge.kernel.errors import InputError

_NEXT_PARAMETER = re.compile(r",(?=\s*[A-Za-z][\w-]*\s*=)")
_SCALAR = re.compile(r"true|false|-?(0|[1-9]\d{0,17})(\.\d+)?")
_KEY_VARIABLE = "api_key_env"


@frozen
class Target:
    """A model, the runner that reaches it, and its parameters."""

    runner: str
    model: str
    parameters: tuple[tuple[str, str], ...] = field(default=(), metadata=ONLY_WHEN_SET)

    @classmethod
    def parse(cls, text: str) -> Self:
        runner, _, rest = text.partition(":")
        # A pipeline's phases have targets of their own: `PHASE=TARGET,PHASE=TARGET`.
        model, *parts = [rest] if "=" in rest.partition(",")[0] else _NEXT_PARAMETER.split(rest)
        if not runner.strip() or not model.strip():
            raise InputError(
                f"{text!r} is not a target. Write the runner, a colon and the model: "
                "RUNNER:MODEL. `skillgauge plugins` lists the runners."
            )
        if "," in model and "=" not in model:
            raise InputError(f"{text!r} is not a target. Write each parameter as ,KEY=VALUE.")
        pairs = (part.partition("=")[::2] for part in parts)
        return cls(runner.strip().lower(), model.strip()).having(dict(pairs))

    def having(self, options: Mapping[str, Any]) -> Self:
        """This target with these parameters added, each in its standard spelling."""
        added = {k.strip().lower().replace("-", "_"): _spelled(v) for k, v in options.items()}
        return evolve(self, parameters=tuple(sorted((dict(self.parameters) | added).items())))

    @property
    def options(self) -> dict[str, Any]:
        return {k: json.loads(v) if _SCALAR.fullmatch(v) else v for k, v in self.parameters}

    @property
    def variant(self) -> str:
        """The suffix to a model's name in the store, where other parameters make another model."""
        return "".join(f",{k}={v}" for k, v in self.parameters if k != _KEY_VARIABLE)

    def __str__(self) -> str:
        return f"{self.runner}:{self.model}" + "".join(f",{k}={v}" for k, v in self.parameters)


def _spelled(value: object) -> str:
    text = str(value).strip()
    if re.fullmatch(r"\d*\.\d+", text):
        return f"{float(text):f}".rstrip("0").rstrip(".")
    return text.lower() if text.lower() in ("true", "false") else text
