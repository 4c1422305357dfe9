import subprocess
import sys

BUG = """
from skillgauge.cli import main
from skillgauge.inventory.setup import plugins

plugins.PluginsReport = lambda **fields: 1 / 0
main()
"""


def test_a_bug_does_not_exit_as_a_finding_would():
    done = subprocess.run([sys.executable, "-c", BUG, "plugins"], capture_output=True, text=True)
    assert (done.returncode, "ZeroDivisionError" in done.stderr) == (3, True)
