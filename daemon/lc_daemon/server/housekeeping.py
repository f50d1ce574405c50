"""Gives back what finished work has left behind."""

import ctypes
import gc
import sys
import time

import trio

from lc_daemon.sessions.hub import Hub
from lc_daemon.workspace.checkpoints.trackers import release_trackers

ROUND_SECONDS = 3
CHURN_SECONDS = 1  # A round, while sessions come and go.
QUIET_CPU_SECONDS = 0.05  # In one round. A daemon that uses more is at work, and is not held up.
GROWTH = 1.05  # Of the heap, before a daemon at work looks for garbage.

_ARENA_MAX = -8
_libc = ctypes.CDLL(None)
_GLIBC = hasattr(_libc, "malloc_trim")  # It keeps freed memory for later use, unless it is asked for it.


def use_one_heap() -> None:
    """Call it before any thread starts. Each would get a heap of its own, whose end is never given back."""
    if _GLIBC:
        _libc.mallopt(_ARENA_MAX, 1)


async def keep_house(hub: Hub) -> None:
    """A closed session is one large cycle. Left to pile up, they would spread the heap out for good."""
    untidy, closed, blocks = False, False, sys.getallocatedblocks()
    while True:
        began, changes, sessions = time.process_time(), hub.changes, set(hub.live)
        hub.release_idle()
        in_use = {each.scope.root for each in hub.live.values() if each.runner.active or each.users}
        hub.library.release_idle(in_use)
        untidy |= release_trackers(in_use)
        await trio.sleep(CHURN_SECONDS if closed else ROUND_SECONDS)
        busy, closed = time.process_time() - began > QUIET_CPU_SECONDS, bool(sessions - hub.live.keys())
        untidy |= busy or closed or hub.changes != changes
        if untidy and not busy:
            await hub.search.catch_up()
            untidy, blocks = False, _tidy()
        elif closed and sys.getallocatedblocks() > blocks * GROWTH:
            blocks = _tidy()


def _tidy() -> int:
    """Returns how many of Python's blocks are still in use."""
    gc.collect()
    if _GLIBC:
        _libc.malloc_trim(0)
    return sys.getallocatedblocks()
