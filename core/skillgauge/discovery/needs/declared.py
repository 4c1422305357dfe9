"""The needs in a manifest's fields, for a reader that fits `DeclaresNeeds`."""

import re
from collections.abc import Iterator, Sequence

from attrs import evolve

from skillgauge.discovery.needs.commands import needs_of_command, paths_in
from skillgauge.discovery.needs.mcp_tools import servers_in
from skillgauge.discovery.needs.prose import (
    OPTIONAL,
    needs_of_entry,
    needs_of_statement,
)
from skillgauge.discovery.needs.shell import needs_of_shell
from skillgauge.kernel.needs import Need

__all__ = ["needs_of_program", "needs_of_requirements", "needs_of_shell", "needs_of_tools"]

_SHELL_RULE = re.compile(r"Bash\(([\w.-]+)[ :)]")


def needs_of_tools(rules: Sequence[str]) -> Iterator[Need]:
    """The needs of rules such as `WebFetch` or `Bash(gh:*)`."""
    for tool in rules:
        yield Need("tool", tool)
        yield from servers_in(tool.replace("*", "any"))
        if rule := _SHELL_RULE.match(tool):
            # Leave to run a program is not yet a need for it.
            yield from needs_of_command([rule[1]], 1, optional=True)


def needs_of_program(command: Sequence[str], arguments: Sequence[str]) -> Iterator[Need]:
    """The needs of a program that is started without a shell, such as an MCP server."""
    yield from needs_of_command(list(command), 1, optional=False)
    for argument in arguments:
        yield from paths_in(argument, 1, optional=False)


def needs_of_requirements(text: str, line: int) -> Iterator[Need]:
    """The needs that prose lists, such as "Requires Python 3.10 and git"."""
    for sentence in re.split(r"[.;]\s+|[\n。]", text[:2_000]):
        is_optional = bool(OPTIONAL.search(sentence))
        for need in (*needs_of_entry(sentence, line), *needs_of_statement(sentence, line)):
            yield evolve(need, optional=need.optional or is_optional)
