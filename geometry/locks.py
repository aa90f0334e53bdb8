"""Keeps a second process out of a folder that one is writing."""

import contextlib
import json
import threading
import time
import uuid
from collections.abc import Callable, Iterator

import filelock
from etils import epath

from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.storage import is_remote

LOCK_NAME = ".lock"
LEASE_SECONDS = 60.0


@contextlib.contextmanager
def exclusive(folder: epath.Path, activity: str) -> Iterator[Callable[[], None]]:
    """Raises an InputError if another process is inside. One that was killed holds nothing.

    A lease in a bucket is lost if its holder stalls. The yielded function raises the same error if so.
    """
    taken = InputError(f"{folder}: another process is {activity} in this folder")
    folder.mkdir(parents=True, exist_ok=True)
    if is_remote(folder):
        with _lease(folder / LOCK_NAME, taken) as check:
            yield check
        return
    try:
        lock = filelock.FileLock(folder / LOCK_NAME).acquire(blocking=False)
    except filelock.Timeout:
        raise taken from None
    with lock:
        yield lambda: None


@contextlib.contextmanager
def _lease(path: epath.Path, taken: InputError) -> Iterator[Callable[[], None]]:
    """Buckets have no locks, so the holder keeps rewriting a file. No two clocks are compared."""
    owner = uuid.uuid4().hex

    def read() -> dict | None:
        return json.loads(path.read_text()) if path.exists() else None

    def renew() -> None:
        path.write_text(json.dumps({"owner": owner, "time": time.time()}))

    def check() -> None:
        if (read() or {}).get("owner") != owner:
            raise taken

    found = read()
    deadline = time.monotonic() + LEASE_SECONDS
    while found and time.monotonic() < deadline:
        time.sleep(LEASE_SECONDS / 30)
        if (now := read()) and now != found:
            raise taken
        found = now
    renew()
    time.sleep(LEASE_SECONDS / 30)  # of two that started together, the later writer stays
    check()

    released = threading.Event()

    def keep_renewing() -> None:
        while not released.wait(LEASE_SECONDS / 6):
            with contextlib.suppress(Exception):  # the next beat makes up for a lost one
                check()
                renew()

    heartbeat = threading.Thread(target=keep_renewing, daemon=True)
    heartbeat.start()
    try:
        yield check
    finally:
        released.set()
        heartbeat.join()
        with contextlib.suppress(InputError):
            check()
            path.unlink(missing_ok=True)
