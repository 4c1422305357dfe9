"""A report for a CI system's test view."""

import io
import re
from collections import Counter
from typing import TextIO

from skillgauge.kernel import Item, Report, printable
from skillgauge_adapters.sinks.terminal import TerminalSink

_ELEMENTS = {"finding": "failure", "unmeasured": "error", "skipped": "skipped"}
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


class JunitSink:
    name = "junit"
    extensions = (".xml",)

    def write(self, report: Report, stream: TextIO) -> None:
        from xml.etree import ElementTree

        TerminalSink().write(report, page := io.StringIO())
        items = list(report.items())
        outcomes = Counter(item.outcome for item in items)
        # The test view must never be greener than the exit code.
        if not items or (report.outcome != "ok" and not outcomes[report.outcome]):
            summary = page.getvalue().partition("\n")[0]
            items.append(Item(report.command, report.outcome, summary))
            outcomes[report.outcome] += 1

        name = f"skillgauge {report.command}"
        totals = {
            "tests": str(len(items)),
            "failures": str(outcomes["finding"]),
            "errors": str(outcomes["unmeasured"]),
            "skipped": str(outcomes["skipped"]),
        }
        root = ElementTree.Element("testsuites", totals)
        suite = ElementTree.SubElement(root, "testsuite", totals, name=name)
        for item in items:
            case = ElementTree.SubElement(suite, "testcase", name=_xml(item.name), classname=name)
            if element := _ELEMENTS.get(item.outcome):
                result = ElementTree.SubElement(case, element, message=_xml(item.message))
                result.text = _xml(item.detail)
        ElementTree.SubElement(suite, "system-out").text = _xml(page.getvalue())
        ElementTree.indent(root)
        # ASCII, so that it is right whatever the stream's encoding.
        document = ElementTree.tostring(root, encoding="us-ascii").decode()
        stream.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n')


def _xml(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", printable(text))
