"""The points on which hosts differ when they load a skill."""

from attrs import frozen


@frozen(kw_only=True)
class Rules:
    host: str
    """The host's name in messages."""
    depth: int = 1
    """How many folders deep the host looks below a skills root."""
    hidden_folders: bool = True
    linked_manifests: bool = True
    """Whether SKILL.md may itself be a link."""
    flat_files: bool = False
    fails_on_link_loops: bool = False
    """Whether one link to itself, in a root or at the top of a skill, loses every skill."""
    named_by_folder: bool = False
    plugin_prefix: bool = False
    """Whether a plugin's skill is called `plugin:skill`."""
    description_limit: int
    rejects: frozenset[str] = frozenset()
    """The codes of the problems for which the host drops a skill."""
    forgives: frozenset[str] = frozenset()
    """The codes of the problems that change nothing on this host."""
    tells_manual: bool = True
    """Whether a probe sees the skills that only the user may invoke."""
