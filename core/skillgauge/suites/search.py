"""An asset's cases, from every plugin that finds suites."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from attrs import frozen

from skillgauge.kernel.cases import Case
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.manager import Kernel, explain
from skillgauge.kernel.pipelines import ReadsPinned
from skillgauge.kernel.suites import FoundSuite, SuiteSearch, TellsSelfContained


@frozen
class FoundCases:
    files: tuple[FoundSuite, ...]

    @property
    def cases(self) -> list[Case]:
        return [case for file in self.files for case in file.cases]

    @property
    def errors(self) -> list[str]:
        return [line for file in self.files for line in (file.error or "").splitlines()]

    @property
    def unread(self) -> list[str]:
        return [f"{file.path} is not read: {file.unread}." for file in self.files if file.unread]

    def whole(self) -> list[Case]:
        """The cases, unless a suite is broken."""
        if self.errors:
            raise InputError("\n".join(self.errors))
        return self.cases


class Suites:
    """Finds suites, for the length of one command.

    `repository` holds the sources that a suite may pin.
    """

    def __init__(self, kernel: Kernel, repository: Path | None = None) -> None:
        self._kernel = kernel
        self._repository = repository

    def of(self, folder: Path, name: str) -> FoundCases:
        return self._ask(folder, lambda search: search.of_asset(folder, name))

    def signature(self, folder: Path, name: str) -> str | None:
        """A text that changes whenever `of` may give other cases. None if only `of` can tell."""
        from skillgauge.discovery.scan_cache import tree_signature

        with suppress(Exception):  # `of` reports a search that fails.
            searches = self._searches_that_tell
            if searches and all(each.is_self_contained(folder, name) for each in searches):
                return (files := tree_signature(folder)) and f"{files} {self._code}"
        return None

    def at(self, path: Path, folder: Path | None = None, name: str | None = None) -> FoundCases:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        return self._ask(path, lambda search: search.at(path, folder, name))

    def cases_at(
        self, path: Path, folder: Path | None = None, name: str | None = None
    ) -> list[Case]:
        """The cases at a path that the user named, which must hold a suite."""
        if not (cases := (found := self.at(path, folder, name)).whole()):
            formats = ", ".join(self._kernel.suite_readers)
            others = (file for file in found.files if file.path != path)
            reasons = "".join(f"\n{line}" for line in FoundCases(tuple(others)).unread)
            raise InputError(f"{path} holds no suite in a known format ({formats}).{reasons}")
        return cases

    def under(self, folder: Path) -> FoundCases:
        return self._ask(folder, lambda search: search.under(folder))

    def _ask(self, path: Path, ask: Callable[[SuiteSearch], Iterable[FoundSuite]]) -> FoundCases:
        try:
            return FoundCases(tuple(file for search in self._searches for file in ask(search)))
        except InputError as error:
            return FoundCases((FoundSuite(path, error=str(error)),))
        except Exception as error:
            return FoundCases(
                (
                    FoundSuite(
                        path, error=f"{path}: the search for its suites failed: {explain(error)}"
                    ),
                )
            )

    @cached_property
    def _searches_that_tell(self) -> list[TellsSelfContained]:
        """Every search, or none if one cannot tell."""
        searches: list[object] = [*self._searches]
        telling = [each for each in searches if isinstance(each, TellsSelfContained)]
        return telling if len(telling) == len(searches) else []

    @cached_property
    def _code(self) -> str:
        from skillgauge.discovery.scan_cache import installed_at

        kernel = self._kernel
        parts = (*self._searches, *kernel.suite_readers.values(), *kernel.assertion_types.values())
        return str(installed_at([*map(type, parts)]))

    @cached_property
    def _searches(self) -> list[SuiteSearch]:
        kernel, pinned = self._kernel, self._repository
        readers = [
            each.with_repository(pinned) if pinned and isinstance(each, ReadsPinned) else each
            for each in kernel.suite_readers.values()
        ]
        # An embedder's kernel may hold nothing but their own readers.
        finders = kernel.suite_finders or kernel.built_in("suite-finder", "suite_finders")
        return [
            each.begin(readers, [*kernel.manifest_readers.values()]) for each in finders.values()
        ]
