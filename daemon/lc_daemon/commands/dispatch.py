"""Finds the slash command that some input names, and runs it."""

import difflib
import os

from lc_daemon.errors import UsageError
from lc_daemon.plugin_api import Prompt, Say
from lc_daemon.sessions.session import Session
from lc_shared.events import RunOptions, Setup
from lc_shared.slash import COMMAND

_OTHER_NAMES = {"clear": "reset", "new": "reset", "rewind": "tree"}  # As other agents call them.


def names_a_command(text: str) -> bool:
    return bool(COMMAND.fullmatch(text))


async def run_command(session: Session, text: str, setup: Setup, options: RunOptions) -> Say | Prompt:
    """At rest, a command works under the sender's options. Beside a run, it works under the run's."""
    if session.runner.active:
        return await _run(session, text)
    scope = session.scope
    session.configure(setup)
    scope.options, scope.refused = options, 0
    if mode := options.get("permissions"):
        session.family.set_mode(mode)
    try:
        return await _run(session, text)
    finally:
        if not session.runner.active:
            session.rest()


async def _run(session: Session, text: str) -> Say | Prompt:
    match = COMMAND.fullmatch(text)
    assert match
    name, arguments = match[1], (match[2] or "").strip()
    context = session.agent.context({"id": f"/{name}", "name": "bash", "arguments": {}})
    await session.refresh()
    commands = await session.hub.registry.commands(context)
    if name in commands:
        with session.errands.stoppable():
            return await commands[name].run(arguments, context)
    if os.path.exists(f"/{name.rstrip(',:?')}"):  # "/tmp is full" is a prompt.
        return Prompt(text)
    meant = _OTHER_NAMES.get(name, name[:100].lower())
    near = [f"Did you mean /{found}?" for found in difflib.get_close_matches(meant, commands, 1)]
    hints = [*near, "See /help.", *session.scope.project.warnings]
    raise UsageError(f"There is no command /{name[:100]}. {' '.join(hints)}")
