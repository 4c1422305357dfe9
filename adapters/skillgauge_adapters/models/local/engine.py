"""Sampling with mistralrs 0.9.5, round two of its habits on a CPU.

Its prefix cache keeps every finished request for ever (10 to 20 MB each), and then misses on that
very prompt. So only one request per system prompt is let finish. A trial is streamed past its end
and abandoned: it reads the cache and never enters it.

Its generator starts from one fixed seed, which cannot be set. Each token takes one draw, so
random numbers of tokens are thrown away to move each process to a place of its own.
"""

import json
import os
import secrets
import tempfile
import threading
from itertools import islice
from pathlib import Path
from typing import Any

from skillgauge.files.trees import link_or_copy
from skillgauge.kernel import TargetError, Usage

TEMPERATURE = 0.7
_SLACK_TOKENS = 64
"""Extra tokens requested beyond a trial's limit, so its stream is abandoned before it can finish.
"""
_FIRST_SKIP = 64
_LATER_SKIP = 8
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


class Engine:
    """One loaded model, for the thread that loaded it."""

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("RUST_LOG", "off")  # It logs to stdout.
        import mistralrs

        self._library: Any = mistralrs
        self._framing_tokens: dict[str, int] = {}
        try:
            with tempfile.TemporaryDirectory() as mirror:
                self._end_markers = _mirror_with_visible_ends(folder, Path(mirror))
                self._model = self._library.Runner(
                    which=self._library.Which.Plain(mirror, dtype=self._library.ModelDType.F32),
                    in_situ_quant="Q8_0",
                    token_source="none",
                    max_seqs=1,  # An abandoned stream must end before the next starts.
                )
        except (OSError, ValueError, KeyError) as error:
            raise TargetError(
                f"{folder} is no chat model in safetensors form: {error}\n"
                "Name an instruction-tuned model."
            ) from error

    def complete(
        self,
        system: str,
        user: str,
        max_tokens: int,
        temperature: float | None,
        cancelled: threading.Event,
    ) -> tuple[str, Usage, bool]:
        """The answer, its tokens, and whether a limit cut it short."""
        if system not in self._framing_tokens:
            self._cache_prefix(system)
        # Asking for logprobs gives one chunk a token, even inside a multi-byte character.
        stream = self._send(
            system,
            user,
            max_tokens + _SLACK_TOKENS,
            temperature,
            stream=True,
            logprobs=True,
            top_logprobs=1,
        )
        pieces: list[str] = []
        ended = False
        for chunk in islice(stream, max_tokens):
            piece = chunk.choices[0].delta.content or ""
            if (ended := piece in self._end_markers) or cancelled.is_set():
                break
            pieces.append(piece)
        # Otherwise two processes that once met in the random stream would stay in step.
        list(islice(stream, secrets.randbelow(_LATER_SKIP)))
        usage = Usage(self._framing_tokens[system] + self._count(user), len(pieces))
        return "".join(pieces), usage, not ended

    def _cache_prefix(self, system: str) -> None:
        skip = 0 if self._framing_tokens else secrets.randbelow(_FIRST_SKIP)
        usage = self._send(system, "?", 1 + skip).usage
        # An abandoned stream reports no usage, so a trial's is counted from this.
        self._framing_tokens[system] = usage.prompt_tokens - self._count("?")

    def _count(self, text: str) -> int:
        return len(self._model.tokenize_text(text, False, None))

    def _send(
        self,
        system: str,
        user: str,
        max_tokens: int,
        temperature: float | None = None,
        **options: Any,
    ) -> Any:
        messages = [{"role": "system", "content": system}] if system else []
        return self._model.send_chat_completion_request(
            self._library.ChatCompletionRequest(
                model="default",
                messages=[*messages, {"role": "user", "content": user}],
                max_tokens=max_tokens,
                temperature=TEMPERATURE if temperature is None else temperature,
                ignore_eos=True,
                **options,
            )
        )


def _mirror_with_visible_ends(folder: Path, mirror: Path) -> set[str]:
    """Link the model into `mirror`, renaming its end tokens, which a stream would hide.

    Their ids stay the same, so the model sees no difference. Returns the new names.
    """
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    config = folder / "generation_config.json"
    ids = json.loads((config if config.exists() else folder / "config.json").read_bytes())
    ids = ids["eos_token_id"] if isinstance(ids["eos_token_id"], list) else [ids["eos_token_id"]]
    ends = [token for token in tokenizer["added_tokens"] if token["id"] in ids]
    if not ends:
        raise ValueError("its tokenizer has no end token")
    for token in ends:
        token["special"] = False
    for file in folder.iterdir():
        if file.name not in _TOKENIZER_FILES:
            link_or_copy(file, mirror / file.name)
            continue
        is_tokenizer = file.name == "tokenizer.json"
        text = (
            json.dumps(tokenizer, ensure_ascii=False) if is_tokenizer else file.read_text("utf-8")
        )
        for token in ends:
            text = text.replace(token["content"], f"[{token['content']}]")
        (mirror / file.name).write_text(text, "utf-8")
    return {f"[{token['content']}]" for token in ends}
