"""A real Dask scheduler and workers, each a process of its own, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

from distributed import Client

PATIENCE_SECONDS = 120
KEY = "dummy-key-of-the-workers"


class LoopbackCluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.workers = {}

    def start(self):
        self._scheduler_file = self.folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", "scheduler", "--port=0", "--dashboard-address=127.0.0.1:0"
        )
        self.client = self.enter_context(
            Client(
                scheduler_file=str(self._scheduler_file),
                set_as_default=False,
                timeout=PATIENCE_SECONDS,
            )
        )
        self.executor = json.loads(self._scheduler_file.read_text())["address"].replace(
            "tcp://", "dask://"
        )
        return self

    def add_workers(self, url, *names, **environment):
        """Each has one thread, its own home, and a key that ends in its name."""
        for name in names:
            self.workers[name] = self._start(
                "worker",
                name,
                "--no-nanny",
                "--nthreads=1",
                f"--local-directory={self.folder / name}",
                "--dashboard-address=127.0.0.1:0",
                ANTHROPIC_API_KEY=f"{KEY}-{name}",
                ANTHROPIC_BASE_URL=url,
                **environment,
            )
        alive = sum(worker.poll() is None for worker in self.workers.values())
        self.client.wait_for_workers(alive, timeout=PATIENCE_SECONDS)

    def _start(self, role, name, *arguments, **environment):
        (home := self.folder / name).mkdir()
        common = ("--host=127.0.0.1", "--no-dashboard", f"--scheduler-file={self._scheduler_file}")
        process = subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.dask_{role}", *common, *arguments],
            env={"HOME": home, "SKILLGAUGE_HOME": home, "PATH": os.defpath, "LANG": "C.UTF-8"}
            | {"DO_NOT_TRACK": "1"}
            | environment,
            cwd=home,
            stdout=self.enter_context((self.folder / f"{name}.log").open("w")),
            stderr=subprocess.STDOUT,
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process
