"""Passing over the middle of a flood of output, which nobody will see, without copying it."""

import fcntl
import os
import sys
import termios
import time

import trio

PIPE_BYTES = 1 << 20  # Only for floods: a user may have just a few pipes this wide.
_PAUSE, _ROUND = 0.00015, 0.05  # Seconds. The fastest commands fill the pipe in little more than two pauses.


async def skip_flood(pipe: int, keep: int) -> int:
    """For a moment, while `pipe` keeps filling, drop all but its last `keep` bytes. Says how many."""
    if sys.platform != "linux":
        return 0
    try:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    except OSError:
        return 0
    # Waking for each small write would take a core from the command, and trio's shortest sleep is too long.
    return await trio.to_thread.run_sync(_skip, pipe, keep)


def _skip(pipe: int, keep: int) -> int:
    skipped = left = 0
    end = time.monotonic() + _ROUND
    with open(os.devnull, "wb", buffering=0) as nowhere:
        while time.monotonic() < end:
            time.sleep(_PAUSE)
            held = int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
            if held == left:
                break
            dropped = os.splice(pipe, nowhere.fileno(), held - keep) if held > keep else 0
            skipped, left = skipped + dropped, held - dropped
    return skipped
