"""A request's pictures, in each API's format."""

from typing import Any

from skillgauge.kernel import File, Request, in_base64, picture_type


def anthropic_content(text: str, request: Request) -> str | list[dict[str, Any]]:
    sources = (
        {"type": "base64", "media_type": picture_type(each.content), "data": in_base64(each)}
        for each in request.pictures
    )
    blocks: list[dict[str, Any]] = [{"type": "image", "source": source} for source in sources]
    return [*blocks, {"type": "text", "text": text}] if blocks else text


def completions_content(text: str, request: Request) -> str | list[dict[str, Any]]:
    parts: list[dict[str, Any]] = [
        {"type": "image_url", "image_url": {"url": _url(each)}} for each in request.pictures
    ]
    return [*parts, {"type": "text", "text": text}] if parts else text


def responses_content(text: str, request: Request) -> str | list[dict[str, Any]]:
    parts = [{"type": "input_image", "image_url": _url(each)} for each in request.pictures]
    return [*parts, {"type": "input_text", "text": text}] if parts else text


def _url(picture: File) -> str:
    return f"data:{picture_type(picture.content)};base64,{in_base64(picture)}"
