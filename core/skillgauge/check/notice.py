"""`--format notice`: a report's first line, as a host shows it to the user from a hook."""

import json
from typing import TextIO

from skillgauge.kernel import Heading, Report, Text, printable


class NoticeSink:
    name = "notice"
    extensions = ()

    def write(self, report: Report, stream: TextIO) -> None:
        lines = (block.text for block in report.blocks() if isinstance(block, Heading | Text))
        if first := next(lines, None):
            stream.write(json.dumps({"systemMessage": f"skillgauge: {printable(first)}"}) + "\n")
