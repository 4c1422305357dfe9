"""The machine on which hosts are looked for and run."""

from collections.abc import Mapping
from pathlib import Path

from attrs import frozen


@frozen(kw_only=True)
class Machine:
    """The surroundings that a host would start in."""

    home: Path
    cwd: Path
    environ: Mapping[str, str]
