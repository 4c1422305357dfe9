"""The commands of `advice`, and their options."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from attrs import field

from skillgauge.cli.flags import Host, host_flag
from skillgauge.kernel import Command, hookimpl
from skillgauge.replay.options import ReplayOptions
from skillgauge.settings.flags import Argument, Flag
from skillgauge.study.flags import (
    Cases,
    Model,
    Options,
    PathArgument,
    SkillPaths,
    replay_flags_except,
)
from skillgauge.study.requests import command, commands_in
from skillgauge.study.workbench import Paths, Workbench, as_path, as_paths, as_texts

if TYPE_CHECKING:
    from skillgauge.advice.fit_report import FitReport
    from skillgauge.advice.preview import PreviewReport
    from skillgauge.advice.suggest import SuggestReport
    from skillgauge.advice.vet import VetReport

PREVIEW_PROMPTS = 20


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return commands_in(__name__)


@command("fit")
class FitRequest:
    """Check that this machine has what each skill or plugin needs.

    PATH is an asset, or a folder that holds assets; without one, the installed ones. None of an
    asset's code is run, and without --model no model is called.

    Here --judge scores how well a skill's style matches your USER.md and the answers that you
    adopted. That sends them to the judge, so it asks first.
    """

    paths: SkillPaths = field(kw_only=False, default=())
    host: Host = None
    model: Annotated[
        str | None, Flag(metavar="TARGET", help="Check its abilities, and measure triggering.")
    ] = None
    waive: Annotated[Iterable[str], Flag(metavar="NEED", help="Ignore this need from now on.")] = ()
    unwaive: Annotated[Iterable[str], Flag(metavar="NEED", help="Stop ignoring this need.")] = ()
    verbose: Annotated[bool, Flag(help="Also show the needs that are met or optional.")] = False
    options: Annotated[ReplayOptions | None, replay_flags_except("mode")] = None

    async def run(self, bench: Workbench) -> "FitReport":
        """Check that this machine has what each asset needs. Only `model` makes it call one.

        With it, triggering is measured, and the judges in `options` score the match of style.
        `waive` names needs that are not to block these assets, from now on.
        """
        from skillgauge.advice.fit import fit

        target = None if self.model is None else bench.target(self.model)
        waivers = {
            name: is_waived
            for names, is_waived in ((self.waive, True), (self.unwaive, False))
            for name in as_texts(names)
        }
        async with bench.session(self.options) as session:
            located = [*map(bench.located, as_paths(self.paths))]
            return await fit(
                session,
                located,
                host=self.host,
                model=target,
                waivers=waivers,
                verbose=self.verbose,
            )


@command("vet")
class VetRequest:
    """Decide on a new skill: its environment, its triggering, then its lift.

    It ends in accept, reject or undecided. On accept, the skill's fingerprint and cases are
    recorded, and its trials are the baseline of a later audit. Nothing is installed.
    """

    path: PathArgument = field(kw_only=False)
    model: Model
    host: Host = None
    cases: Cases = None
    options: Options = None

    async def run(self, bench: Workbench) -> "VetReport":
        """Decide on one new skill by its environment, triggering and lift. A pass is recorded."""
        from skillgauge.advice.vet import vet

        async with bench.session(self.options) as session:
            return await vet(
                session,
                bench.located(self.path),
                model=bench.target(self.model),
                host=self.host,
                suite=as_path(self.cases),
            )


@command("suggest")
class SuggestRequest:
    """Find an installed asset for a need, or else candidates in catalogues on disk.

    It calls no model, fetches nothing and installs nothing.
    """

    need: Annotated[str, Flag(metavar="TEXT", help="The task, in a few words.")] = field(
        kw_only=False
    )
    catalogs: Annotated[
        Paths,
        Flag(
            "--catalog", help="A marketplace.json, or its folder, to search beside the hosts' own."
        ),
    ] = ()
    host: Host = None

    def run(self, bench: Workbench) -> "SuggestReport":
        """The installed assets that cover a need, or else candidates from catalogues on disk."""
        from skillgauge.advice.suggest import suggest

        with bench.context() as context:
            return suggest(context, self.need, self.host, as_paths(self.catalogs))


@command("shadow run")
class ShadowRunRequest:
    """Try a skill on your recent prompts.

    They are sent to --model, once you agree. Writes are only simulated.
    """

    paths: Annotated[Paths, Argument(metavar="PATH...")] = field(kw_only=False)
    model: Model
    host: Annotated[str | None, host_flag(help="Only this host's history.")] = None
    limit: Annotated[
        int, Flag(metavar="N", show_default=True, help="How many recent prompts to try.")
    ] = PREVIEW_PROMPTS
    among_installed: Annotated[bool, Flag(help="Offer the installed skills beside it.")] = False
    options: Annotated[
        ReplayOptions | None,
        replay_flags_except("repeats", "mode", "judges", "allowed_tools", "allow_draft"),
    ] = None

    async def run(self, bench: Workbench) -> "PreviewReport":
        """Record what each skill would have done with the last `limit` prompts, on `model`."""
        from skillgauge.advice.preview import preview

        async with bench.session(self.options) as session:
            return await preview(session, self)
