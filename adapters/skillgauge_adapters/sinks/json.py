"""A report for programs."""

import io
import json
from typing import TextIO

from skillgauge.kernel import Report


class JsonSink:
    name = "json"
    extensions = (".json",)

    def write(self, report: Report, stream: TextIO) -> None:
        if report.canonical:
            from skillgauge.files.canonical import canonical

            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.write(canonical(report.to_dict()).decode() + "\n")
            return
        # ASCII, so that it survives any console's encoding. Indenting is several times slower, so
        # only a person at a terminal gets it.
        indent = 2 if stream.isatty() else None
        stream.write(json.dumps(report.to_dict(), indent=indent, allow_nan=False) + "\n")
