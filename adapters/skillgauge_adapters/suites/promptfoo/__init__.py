"""promptfoo's configuration, and the files of tests that it includes."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillgauge.kernel import Case, InputError
from skillgauge_adapters.suites.documents import files_named, keys_of, load, located, shaped
from skillgauge_adapters.suites.fields import FieldError

CONFIG = re.compile(r"promptfoo.*\.(ya?ml|json)", re.IGNORECASE)


class PromptfooReader:
    name = "promptfoo"

    def find(self, evals: Path) -> Iterable[Path]:
        return [*files_named(evals, CONFIG), *shaped(evals, _are_tests)]

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        document = load(path)
        is_config = keys_of(document) >= {"tests", "prompts"} or (
            CONFIG.fullmatch(path.name) and keys_of(document)
        )
        if not (is_config or _are_tests(document)):
            return None
        # Only now, since it imports a template engine.
        from skillgauge_adapters.suites.promptfoo.config import Config

        with located(path):
            if is_config:
                return Config(path, root).cases()
            for folder in path.absolute().parents[:4]:
                for other in files_named(folder, CONFIG):
                    with suppress(InputError, FieldError):
                        if cases := Config(other, root).cases(only=path):
                            return cases
            return Config(path, root, is_only_tests=True).cases()


def _are_tests(document: Any) -> bool:
    return isinstance(document, list) and any(
        keys_of(each) >= {"vars", "assert"} for each in document
    )
