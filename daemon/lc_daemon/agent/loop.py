"""The agent loop: ask the model, run the tools that it calls, and ask again."""

from contextlib import AbstractContextManager
from typing import Protocol

from lc_daemon.agent.agent import Agent
from lc_daemon.agent.asking import ask_model
from lc_daemon.agent.breaker import Breaker
from lc_daemon.agent.calls import run_calls
from lc_daemon.agent.yielding import give_way
from lc_daemon.errors import LimitReached
from lc_daemon.messages import Reply


class Steering(Protocol):
    """The loop's side of the session that it runs in."""

    @property
    def steered(self) -> bool:
        """A steer is waiting."""

    def step(self) -> AbstractContextManager[object]:
        """A block that `steer --now` may cancel."""

    async def prepare(self) -> None:
        """Bring the scope up to date and deliver the steers that wait, or raise if no step is left."""


async def run_loop(agent: Agent, steering: Steering) -> None:
    """Return when the model has answered. Whatever else ends the run is raised."""
    breaker = Breaker(agent)
    while True:
        with steering.step():
            await give_way(agent.scope)
            await steering.prepare()
            reply = await ask_model(agent)
            if reply.calls:
                await give_way(agent.scope, before_calls=True)
                breaker.check(reply.calls, await run_calls(agent, reply.calls))
            elif not steering.steered and await _is_final(agent, reply):
                return


async def _is_final(agent: Agent, reply: Reply) -> bool:
    if reply.stop == "length":
        raise LimitReached("The answer was cut off at the model's output limit.")
    if not reply.text.strip():
        agent.host.notice("The model's answer was empty.")
    objections = await agent.registry.texts("lc_finish", agent.context(), answer=reply.text)
    for text in objections:
        agent.record({"type": "note", "text": text})
    return not objections
