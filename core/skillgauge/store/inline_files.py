"""Format 1 held the content of files inside its records. The step to format 2 calls this."""

import base64
import json

from skillgauge.kernel.cases import File
from skillgauge.store.blobs import Blobs


def move_files_out(blobs: Blobs, document: str) -> str:
    """A trace, case or suite of format 1, with its inline files replaced by their hashes."""
    try:
        value = json.loads(document)
        for record in value if isinstance(value, list) else [value]:
            if record.get("files"):
                record["files"] = [
                    blobs.keep(File(file["path"], base64.b85decode(file["content"])))
                    for file in record["files"]
                ]
    except (ValueError, TypeError, LookupError, AttributeError):
        return document  # Damage is reported when the record is read.
    return json.dumps(value, separators=(",", ":"))
