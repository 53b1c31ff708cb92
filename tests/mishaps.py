"""Jobs that commit often, and a process that runs one until something befalls it.

    python mishaps.py JOB HOME MISHAP AT

AT is a number of seconds, or of the job's steps in the workspace: opening, renaming, deleting.
"""

import errno
import json
import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
from pathlib import Path

from plylake import api
from plylake.ingest import pieces, text
from plylake.ingest.readers import chunks
from plylake.judges import lake as pending
from plylake.warehouse import writers as lake

SMALL = [
    (text, "PIECE_BYTES", 2**12),
    (chunks, "CHUNK_CHARACTERS", 2**12),
    (pieces, "PIECES_IN_A_TASK", 2),
    (lake, "ROWS_IN_A_BATCH", 2000),
    (pending, "GAMES_PER_TASK", 40),
]
LADDER = {"agents": 12, "games": 100, "training_games": 200}
JOBS = {
    "ingest": lambda home, **more: api.ingest(
        home.parent / "arena.yml", home.parent / "more.jsonl", home=home, **more
    ),
    "replace": lambda home, **more: api.ingest(
        home.parent / "arena.yml", home.parent / "fixed.jsonl", replace=True, home=home, **more
    ),
    "ladder": lambda home, **more: api.ladder("othello", **LADDER, home=home, **more),
    "build": lambda home, **more: api.build(home=home, **more),
    "compact": lambda home: api.compact(home=home),
}
STEPS = ("open", "os.rename", "os.link", "os.remove", "os.rmdir", "os.mkdir", "sqlite3.connect")


def _kill_all():
    os.killpg(0, signal.SIGKILL)  # it leads a group of its own, with dbt and the workers


def _kill_a_worker():
    from loky.backend.process import LokyProcess

    while True:
        for child in multiprocessing.active_children():
            if isinstance(child, LokyProcess):
                return os.kill(child.pid, signal.SIGKILL)
        time.sleep(0.01)


def _fill_the_disk():
    """No file can grow from now on, whichever library writes it."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def main(job, home, mishap, at):
    steps = 0

    def on_event(event, arguments):
        nonlocal steps
        if event not in STEPS or not str(arguments[0]).startswith(home):
            return
        steps += 1
        if steps == int(float(at)) and mishap in ("step", "disk"):
            (_kill_all if mishap == "step" else _fill_the_disk)()
        is_new = event == "os.mkdir" and not Path(arguments[0]).exists()
        if mishap == "disk" and steps >= int(float(at)) and is_new:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), arguments[0])

    for module, name, value in SMALL:
        setattr(module, name, value)
    sys.addaudithook(on_event)
    if mishap in ("time", "worker"):
        timer = threading.Timer(float(at), _kill_all if mishap == "time" else _kill_a_worker)
        timer.daemon = True
        timer.start()
    started, error = time.monotonic(), None
    try:
        JOBS[job](Path(home), **({"workers": 2} if mishap == "worker" else {}))
    except (api.PlylakeError, OSError) as caught:  # the errors that users get in one line
        error = str(caught)
    print(json.dumps({"steps": steps, "seconds": time.monotonic() - started, "error": error}))


if __name__ == "__main__":
    main(*sys.argv[1:])
