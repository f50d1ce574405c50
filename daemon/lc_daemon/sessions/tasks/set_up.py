"""Runs the `setup` command of the settings in a fresh worktree."""

from lc_daemon.agent.agent import Agent
from lc_daemon.errors import TaskError
from lc_daemon.plugin_api import Access, Finished
from lc_daemon.workspace.shell import MAX_TIMEOUT


async def run_set_up(agent: Agent, command: str, *, inherits: bool) -> None:
    """`inherits`: the worktree holds an earlier task's code."""
    session = agent.scope.session
    if agent.scope.mode == "read-only":
        agent.host.notice("The mode is read-only, so the set-up is not run.")
        return
    agent.host.notice(f"Setting up: {command}")
    done = await _attempt(agent, command, inherits)
    if done.exit_code:
        agent.host.notice(f"$ {command}\n{done.output}".rstrip())
        raise TaskError(
            f"The worktree's set-up failed with exit code {done.exit_code}: `lc show {session}` has "
            f"its output. Mend `setup` under [worktree], then `lc resume {session}`."
        )


async def _attempt(agent: Agent, command: str, inherits: bool) -> Finished:
    """It has the network unasked only while both the command and the code that it runs are the user's."""
    shell = agent.bench.shell
    if agent.scope.mode != "bypass" and not await shell.backend.sandbox_problem():
        access: Access = "sandbox" if inherits else "network"
        done = await shell.finish(await shell.start(command, access), MAX_TIMEOUT)
        if not (inherits and done.exit_code):
            return done
        text = "The set-up failed without the network, which needs approval: it runs an earlier task's code."
        agent.host.notice(text)
    context = agent.context({"id": "set-up", "name": "bash", "arguments": {"command": command}})
    return await context.shell.run(command, timeout=MAX_TIMEOUT, access="network")
