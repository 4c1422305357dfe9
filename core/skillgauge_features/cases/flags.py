"""The flag of every command that reads a corpus."""

import click

from skillgauge.study.flags import ANY_PATH

dossier_root = click.option(
    "--dossier-root",
    type=ANY_PATH,
    metavar="DIR",
    help="The git repository of a corpus's dossiers.",
)
