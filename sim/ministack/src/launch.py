"""Serves ministack on the listening socket given as standard input, for as long as the parent lives."""

import asyncio
import gc
import os
import shutil
import signal
import sys
import threading
import time

# Start-up is mostly imports, which make no garbage worth looking for.
gc.set_threshold(200_000)

from hypercorn.asyncio import serve
from hypercorn.config import Config
from ministack.app import app


def die_with(parent: int) -> None:
    """A parent that is killed outright cannot stop us, so we stop ourselves and our functions."""
    while os.getppid() == parent:
        time.sleep(0.2)
    shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


threading.Thread(target=die_with, args=(int(sys.argv[1]),), daemon=True).start()
config = Config()
config.bind = ["fd://0"]
# Longer than any client keeps an idle connection, so that none is closed under a request.
config.keep_alive_timeout = 3600
config.keep_alive_max_requests = sys.maxsize
asyncio.run(serve(app, config))
