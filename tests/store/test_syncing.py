"""What is committed reaches the disk soon, without waiting for the command to end."""

import errno
import os
import sys
import threading

import pytest

from skillgauge.kernel import StoreError
from skillgauge.store import Store

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it watches os.fsync")
INSERT = "INSERT INTO marks VALUES ('greet', '', 0)"


def test_the_log_is_synced_after_a_commit_while_the_store_is_open(tmp_path, monkeypatch):
    Store(tmp_path).close()
    store, synced = Store(tmp_path), threading.Event()
    log = (tmp_path / "skillgauge.db-wal").stat().st_ino
    monkeypatch.setattr(os, "fsync", lambda fd: os.fstat(fd).st_ino == log and synced.set())

    with store.database.transaction():
        store.database.write(INSERT)
        assert not synced.wait(0.1)

    assert synced.wait(60)
    store.close()
    assert "store sync" not in {thread.name for thread in threading.enumerate()}


def test_a_disk_that_fails_to_sync_is_reported(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.EIO, "Input/output error")

    Store(tmp_path).close()
    store = Store(tmp_path)
    monkeypatch.setattr(os, "fsync", fail)
    store.database.write(INSERT)

    with pytest.raises(StoreError, match="Input/output error"):
        store.close()
