"""A skill's name, for where parsing every manifest would cost too much."""

import os
import re

_NAME = re.compile(rb"""^name:[ \t]*["']?([^\r\n"'#]*)""", re.MULTILINE)
_OPENING_BYTES = 4096


def declared_name(path: str) -> str | None:
    """Empty if the file declares none. None if there is no such file."""
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            found = _NAME.search(file.read(_OPENING_BYTES))
    except OSError:
        return None
    return found[1].decode(errors="replace").strip() if found else ""
