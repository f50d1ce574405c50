"""Going on from another point of a session: /tree, /reset, /fork and /clone."""

from lc_daemon.commands.builtin import session_of
from lc_daemon.plugin_api import Command, Context, Say, UsageError, hook
from lc_daemon.sessions.forking import fork
from lc_daemon.sessions.state import headline
from lc_daemon.sessions.tree import Tree
from lc_shared.methods.sessions import Choice


async def tree(arguments: str, context: Context) -> Say:
    session = session_of(context)
    drawn = Tree(session.log)
    if not arguments:
        choices: list[Choice] = [
            {"label": line, "command": f"/tree {point.number}", "current": point is drawn.current}
            for point, line in drawn.rows()
        ]
        return Say("\n".join([*(choice["label"] for choice in choices), "Move with /tree N."]), choices)
    number, *flags = arguments.split()
    files = " ".join(flags)
    point = drawn.points[_number(number, 0, len(drawn.points) - 1, "/tree")]
    if files not in ("", "--files", "--keep-files"):
        raise UsageError("Say /tree N, with --files to restore the files too, or --keep-files.")
    async with session.errands.at_rest("/tree"):
        if point is drawn.current:
            return Say("You are there already.")
        here, there = ({entry["seq"] for entry in session.log.branch(tip)} for tip in (None, point.tip))
        history, restored = session.bench.history, ""
        if files != "--keep-files" and await history.differs(here - there, there - here):
            if not files:
                return _offer(point.number)
            result = await history.move(here - there, there - here)
            restored = result["text"]
            if not result["done"]:
                return Say(f"{restored}\nSee /undo, or move without the files: /tree {number} --keep-files.")
        session.record({"type": "branch", "parent": point.tip})
    return Say(f"Now at {point.number}. {point.label}\n{restored}".strip())


def _offer(number: int) -> Say:
    choices: list[Choice] = [
        {"label": "Go there, and restore the files too", "command": f"/tree {number} --files"},
        {"label": "Go there, and keep the files as they are", "command": f"/tree {number} --keep-files"},
    ]
    ways = [f"{choice['command']}: {choice['label']}" for choice in choices]
    return Say("\n".join(["Runs between here and there changed files.", *ways]), choices)


async def reset(arguments: str, context: Context) -> Say:
    session = session_of(context)
    async with session.errands.at_rest("/reset"):
        session.record({"type": "branch", "parent": 0})
    return Say("Starting afresh. What came before is still in /tree.")


async def fork_at(arguments: str, context: Context) -> Say:
    session = session_of(context)
    prompts = [entry for entry in session.log.branch() if entry["type"] == "user"]
    if not prompts:
        raise UsageError("There is no prompt to fork from yet.")
    if not arguments:
        choices: list[Choice] = [
            {"label": f"{n}. {headline(prompt)}", "command": f"/fork {n}"}
            for n, prompt in enumerate(prompts, 1)
        ]
        return Say("\n".join([*(choice["label"] for choice in choices), "Fork with /fork N."]), choices)
    prompt = prompts[_number(arguments, 1, len(prompts), "/fork") - 1]
    before = session.log.branch(prompt["parent"])
    new = await fork(session, before[-1]["parent"] if before[-1]["type"] == "run_start" else prompt["parent"])
    return Say(f"Session {new.id} has all that came before: {headline(prompt)}", switch=new.id)


async def clone(arguments: str, context: Context) -> Say:
    session = session_of(context)
    new = await fork(session, session.log.head)
    return Say(f"Session {new.id} is a copy of {session.id}.", switch=new.id)


def _number(text: str, first: int, last: int, command: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and first <= int(text) <= last):
        raise UsageError(f"{command} takes a number from {first} to {last}. Alone, it lists them.")
    return int(text)


@hook
def lc_commands() -> list[Command]:
    return [
        Command("tree", "Show this session's branches, or move to a point", tree, "[n] [--files]"),
        Command("reset", "Start afresh; the old conversation stays in /tree", reset),
        Command("fork", "Start a new session from just before the nth prompt", fork_at, "[n]"),
        Command("clone", "Copy the current branch to a new session", clone),
    ]
