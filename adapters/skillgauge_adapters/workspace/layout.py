"""Where a runner wants the skills and settings of a trial."""

from collections.abc import Collection

from attrs import frozen


@frozen(kw_only=True)
class Layout:
    """Where a runner wants things. The defaults are for one that is no host."""

    skills_folder: str | None = None
    """Where in a workspace the host looks for skills."""
    settings_folders: Collection[str] = ()
    """Folders of a workspace that configure the host. A case may put nothing in them."""
    instructions_file: str | None = None
    invocation: str | None = None
    """How a prompt invokes the skill `{name}`."""
    has_commands: bool = False
    """Whether the host also loads a command, which may have no frontmatter, as a skill."""
    loads_plugins: bool = False
    """Whether the host is given `Workspace.tree` as a plugin, and finds its skills by itself."""
