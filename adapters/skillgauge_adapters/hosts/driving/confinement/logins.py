"""What the sandbox of a host that logs in by itself shows of the user's files."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from attrs import frozen

from skillgauge.kernel import Mount

_FOR_THE_NETWORK = ("/etc/resolv.conf", "/etc/gai.conf", "/etc/host.conf")


@frozen
class Login:
    """A file or folder that a host reads to log in, and may write to renew the login."""

    path: Path
    is_replaced: bool = False
    """The host renews this file by renaming a new one onto it, under a lock beside it."""


def login_mounts(logins: Iterable[Login], environ: Mapping[str, str]) -> Iterator[Mount]:
    """Also the files that its variables name, such as a certificate or a cloud account's key."""
    for login in logins:
        if (path := login.path.parent if login.is_replaced else login.path).exists():
            yield Mount(path, str(path), writable=True)
    for named in (*_FOR_THE_NETWORK, *(environ[n] for n in environ if n != "SHELL")):
        if os.path.isabs(named) and os.path.isfile(named):
            yield Mount(Path(named), named)


def beside_logins(logins: Iterable[Login]) -> Iterator[Path]:
    """What must be hidden in the folders that are shown only so that a login can be replaced."""
    for login in (each for each in logins if each.is_replaced and each.path.parent.is_dir()):
        for path in login.path.parent.iterdir():
            # The locks stay shared, since a refresh token works once. A link leads nowhere there.
            is_needed = path.name.startswith(login.path.name) or ".lock" in path.name
            if not (is_needed or path.is_symlink()):
                yield path
