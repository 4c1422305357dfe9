"""A Markdown file of a suite: its frontmatter and its body."""

from pathlib import Path
from typing import NamedTuple

from skillgauge.kernel import InputError
from skillgauge_adapters.suites.documents import read_suite_text
from skillgauge_adapters.suites.fields import Fields
from skillgauge_adapters.suites.fixtures import Fixtures


class Markdown(NamedTuple):
    fields: Fields
    body: str
    has_frontmatter: bool


def read_markdown(path: Path, fixtures: Fixtures) -> Markdown:
    from skillgauge_adapters.manifests.frontmatter import split

    try:
        fixtures.require_inside(path, path.name)
    except ValueError as error:
        raise InputError(f"{path}:1: {error}.") from None
    text = read_suite_text(path)
    has_frontmatter = text.lstrip().startswith("---")
    document = split(text.lstrip() if has_frontmatter else text)
    for problem in document.problems if has_frontmatter else ():
        if problem.severity == "error":
            raise InputError(f"{path}:1: {problem}.")
    return Markdown(Fields(document.fields, "", 1), document.body, has_frontmatter)
