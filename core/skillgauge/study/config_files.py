"""What the files that name models to compare have in common."""

from collections.abc import Callable
from pathlib import Path

from skillgauge.files.text import read_text
from skillgauge.files.yaml import YamlError, YamlMap, parse_yaml
from skillgauge.kernel import InputError, Target

ReadTarget = Callable[[str], Target]


def read_mapping(path: Path, contents: str) -> YamlMap:
    try:
        document = parse_yaml(read_text(path))
    except YamlError as error:
        raise InputError(f"{path}:{error.line}: the YAML is refused: {error.reason}.") from None
    if not isinstance(document, YamlMap):
        raise InputError(f"{path} must be a mapping with {contents}.")
    return document
