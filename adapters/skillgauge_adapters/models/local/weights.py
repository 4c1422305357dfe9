"""Where a local model's files are: in the user's folder, or in Hugging Face's cache."""

import hashlib
import json
import logging
import os
from pathlib import Path

from skillgauge.kernel import TargetError, UnknownModelError


def served_name(model: str) -> str:
    """The name to report as served.

    A folder's name is only an alias, since new weights in it make another model.
    """
    if not (folder := _own_folder(model)):
        return model
    stamps = [(str(file), file.stat().st_mtime_ns) for file in sorted(folder.glob("*.safetensors"))]
    return f"{model}@{hashlib.sha256(repr(stamps).encode()).hexdigest()[:8]}"


def context_tokens(model: str) -> int | None:
    """The model's context size, which is unknown until the model is on this machine."""
    if not (folder := _on_disk(model)):
        return None
    try:
        return int(json.loads((folder / "config.json").read_bytes())["max_position_embeddings"])
    except (OSError, ValueError, KeyError):
        return None


def fetch(model: str) -> Path:
    """A model that is already here is used as it is: with no network, and never updated."""
    from huggingface_hub import errors
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if folder := _on_disk(model):
        return folder
    # Its bars, several for each model, would tear through our own.
    disable_progress_bars()
    logging.getLogger(__name__).warning("Downloading %s. This happens once.", model)
    try:
        return _snapshot(model, download=True)
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise UnknownModelError(
            f"{model!r} is neither a folder nor a Hugging Face model that you may read."
        ) from error
    except OSError as error:
        reason = str(error).strip().partition("\n")[0]
        raise TargetError(f"{model} cannot be downloaded. Check its name: {reason}") from error


def _own_folder(model: str) -> Path | None:
    # No shell expands the ~ of `local:~/model`.
    folder = os.path.expanduser(model)
    return Path(folder).resolve() if os.path.isdir(folder) else None


def _on_disk(model: str) -> Path | None:
    try:
        return _own_folder(model) or _snapshot(model, download=False)
    except (OSError, ValueError):
        return None


def _snapshot(model: str, *, download: bool) -> Path:
    from huggingface_hub import snapshot_download

    folder = snapshot_download(
        model,
        allow_patterns=["*.json", "*.jinja", "*.safetensors"],
        ignore_patterns=["*/*"],
        local_files_only=not download,
    )
    return Path(folder)
