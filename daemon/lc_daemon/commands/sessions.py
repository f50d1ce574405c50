"""/name and /sessions."""

from lc_daemon.commands.builtin import session_of
from lc_daemon.plugin_api import Choice, Command, Context, Say, hook
from lc_daemon.sessions.setup import check_setup


async def name(arguments: str, context: Context) -> Say:
    session = session_of(context)
    if arguments:
        await check_setup(session, {"name": arguments})
        session.configure({"name": arguments})
    called = session.state.setup.get("name")
    return Say(f"Session {session.id} is called {called}." if called else "It has no name. Say /name NAME.")


async def sessions(arguments: str, context: Context) -> Say:
    session = session_of(context)
    if arguments:
        other = await session.hub.find(arguments, session.scope.caller)
        return Say(f"Session {other.id}: {other.state.title}", switch=other.id)
    choices: list[Choice] = [
        {
            "label": f"{row['id']}  {row['status']:<11}  {row['name'] or row['title']}",
            "command": f"/sessions {row['id']}",
            "current": row["id"] == session.id,
        }
        for row in await session.hub.rows(context.cwd, limit=100)
    ]
    return Say("\n".join(choice["label"] for choice in choices) or "There are no sessions here.", choices)


@hook
def lc_commands() -> list[Command]:
    return [
        Command("name", "Name this session", name, "[name]"),
        Command("sessions", "List this directory's sessions, or switch to one", sessions, "[session]"),
    ]
