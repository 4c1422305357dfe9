"""A user's JSON file, or a message that says where it is wrong."""

import json
from pathlib import Path
from typing import Any

from skillgauge.files.text import read_text
from skillgauge.kernel.errors import InputError


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: this is not valid JSON: {error.msg}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: a number is too long.") from error
    except RecursionError:
        raise InputError(f"{path} is nested too deeply. Flatten it.") from None
