"""`--dossier-root` and `--response`, which commands of other features have too."""

import sys
from pathlib import Path

import click

from skillgauge.files.text import decode, read_text
from skillgauge.study.flags import ANY_PATH

dossier_root = click.option(
    "--dossier-root",
    type=ANY_PATH,
    metavar="DIR",
    help="The git repository of a corpus's dossiers.",
)


def read_response(path: Path) -> str:
    return decode(sys.stdin.buffer.read(), path) if str(path) == "-" else read_text(path)
