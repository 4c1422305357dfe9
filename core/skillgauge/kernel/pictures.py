"""The pictures that models take."""

import base64
import re

from skillgauge.kernel.cases import File

_STARTS = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF.{4}WEBP",
}


def picture_type(content: bytes) -> str | None:
    """The media type of a PNG, JPEG, GIF or WebP picture. None for anything else."""
    return next((name for name, start in _STARTS.items() if re.match(start, content)), None)


def in_base64(picture: File) -> str:
    """The data of one of `Request.pictures`, for a runner with the feature `pictures`."""
    return base64.b64encode(picture.content).decode()
