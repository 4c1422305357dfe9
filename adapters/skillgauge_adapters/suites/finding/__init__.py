"""Where repositories keep a skill's suites. docs/case-formats.md lists the places."""

from collections.abc import Iterable, Sequence

from skillgauge.kernel import ManifestReader, SuiteFinder, SuiteReader, SuiteSearch, hookimpl


class UsualPlaces:
    name = "usual places"

    def begin(
        self, readers: Sequence[SuiteReader], manifests: Sequence[ManifestReader]
    ) -> SuiteSearch:
        from skillgauge_adapters.suites.finding.search import UsualSearch

        return UsualSearch(readers, manifests)


@hookimpl
def skillgauge_suite_finders() -> Iterable[SuiteFinder]:
    return [UsualPlaces()]
