"""Decides which run goes on first, when there are many.

trio gives each runnable task one step in turn. So runs whose replies come together would all finish their
step last, and meet again at the next; and with a hundred busy background runs, every await of a user's
request would wait for all of them. Runs therefore go on one at a time, whenever nothing else is ready.
"""

from collections.abc import Callable

import trio

from lc_daemon.scope import Scope

# Of the scheduler. Then a run goes on anyway, so that nothing can starve it.
MAX_ROUNDS, MAX_BACKGROUND_ROUNDS = 30, 100

_turnstiles = trio.lowlevel.RunVar[tuple[trio.Lock, trio.Lock]]("turnstiles")


async def give_way(scope: Scope, *, before_calls: bool = False) -> None:
    """A run that somebody waits for stops only before its calls, so that one in mid-step finishes it."""
    try:
        awaited, background = _turnstiles.get()
    except LookupError:
        awaited, background = trio.Lock(), trio.Lock()
        _turnstiles.set((awaited, background))
    if scope.options.get("background"):
        async with background:
            await _until(lambda: not _runnable(), MAX_BACKGROUND_ROUNDS)
    elif before_calls and (awaited.locked() or _runnable()):
        async with awaited:
            # The background run in its turnstile is runnable, but only waits too.
            await _until(lambda: _runnable() <= background.locked(), MAX_ROUNDS)


def _runnable() -> int:
    return trio.lowlevel.current_statistics().tasks_runnable


async def _until(quiet: Callable[[], bool], rounds: int) -> None:
    streak = 0
    for _ in range(rounds):
        await trio.lowlevel.checkpoint()
        # The count leaves out those that come later in this round, so one look is not enough.
        streak = streak + 1 if quiet() else 0
        if streak == 2:
            return
