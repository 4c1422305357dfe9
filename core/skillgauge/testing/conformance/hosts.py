"""What every host adapter must do, checked in a temporary home."""

from collections.abc import Callable, Sequence
from pathlib import Path

from attrs import frozen

from skillgauge.kernel import (
    HostAdapter,
    KeepsCatalogues,
    KeepsLogs,
    LocatesUnderRoot,
    Location,
    Machine,
    Manifest,
    ReviewsAssets,
    TakesSkills,
    TellsModel,
    TellsToolbox,
)
from skillgauge.testing.conformance.expecting import (
    BINARY,
    expect,
    folder_with,
    only_if,
    raising_only,
    unchanged,
)


@frozen(kw_only=True)
class HostAdapterRig:
    adapter: HostAdapter
    installed_skills: str
    """The folder, relative to the home, in which a user installs skills."""


def absent_from_an_empty_machine(rig: HostAdapterRig) -> None:
    with folder_with({}) as home:
        present = [root for root in rig.adapter.roots(_machine(home)) if root.exists()]
        expect(present, [], "the roots that exist")
        expect(list(rig.adapter.locate(_machine(home))), [], "what it located")


def locates_installed_skills(rig: HostAdapterRig) -> None:
    with folder_with(_skills(rig)) as home:
        folders = [home / rig.installed_skills / name for name in ("haiku", "limerick")]
        found = sorted((each.folder, each.manifest, each.enabled) for each in _located(rig, home))
        expect(found, [(each, each / "SKILL.md", True) for each in folders], "the skills located")
        is_present = any(root.exists() for root in rig.adapter.roots(_machine(home)))
        expect(is_present, True, "whether one of its roots exists")


def a_broken_skill_hides_no_other(rig: HostAdapterRig) -> None:
    with folder_with({**_skills(rig), f"{rig.installed_skills}/broken/SKILL.md": BINARY}) as home:
        (home / rig.installed_skills / "dangling").symlink_to("nowhere")
        with raising_only(given="a binary manifest and a dangling link"):
            names = {location.folder.name for location in _located(rig, home)}
        expect(names - {"broken", "dangling"}, {"haiku", "limerick"}, "the sound skills located")


def reviews_each_asset_in_order(rig: HostAdapterRig) -> None:
    only_if(isinstance(rig.adapter, ReviewsAssets), "it does not review assets")
    assert isinstance(rig.adapter, ReviewsAssets)
    with folder_with(_skills(rig)) as home:
        assets = [
            (each, Manifest(name=each.folder.name, kind="skill", description="Verse."))
            for each in _located(rig, home)
        ]
        treated = [each.name for each in rig.adapter.review(_machine(home), assets).treatments]
    expect(treated, [manifest.name for _, manifest in assets], "the skills treated")


def only_reads(rig: HostAdapterRig) -> None:
    adapter = rig.adapter
    for files in ({}, _skills(rig)):
        with folder_with(files) as home, unchanged(home):
            adapter.roots(_machine(home))
            _located(rig, home)
            if isinstance(adapter, LocatesUnderRoot):
                list(adapter.locate_under(home))
            if isinstance(adapter, KeepsLogs):
                adapter.log_globs(_machine(home))
            if isinstance(adapter, TellsModel):
                adapter.current_model(_machine(home))
            if isinstance(adapter, TellsToolbox):
                adapter.toolbox(_machine(home))
            if isinstance(adapter, KeepsCatalogues):
                list(adapter.catalogues(_machine(home)))
            if isinstance(adapter, TakesSkills):
                adapter.install_roots(_machine(home))


HOST_ADAPTER_CHECKS: Sequence[Callable[[HostAdapterRig], None]] = (
    absent_from_an_empty_machine,
    locates_installed_skills,
    a_broken_skill_hides_no_other,
    reviews_each_asset_in_order,
    only_reads,
)


def _machine(home: Path) -> Machine:
    return Machine(home=home, cwd=home, environ={})


def _skills(rig: HostAdapterRig) -> dict[str, str]:
    text = "---\nname: {}\ndescription: Verse.\n---\nWrite one.\n"
    return {f"{rig.installed_skills}/{n}/SKILL.md": text.format(n) for n in ("haiku", "limerick")}


def _located(rig: HostAdapterRig, home: Path) -> list[Location]:
    return [each for each in rig.adapter.locate(_machine(home)) if isinstance(each, Location)]
