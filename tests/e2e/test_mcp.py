import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.following import bash, entries, run, until
from tests.support.model_server import Say
from tests.support.needs import stand_in
from tests.support.tasks import obey, start_repository, task
from tests.support.user import alive, eventually, processes_in

SERVER = [sys.executable, str(Path(__file__).parents[1] / "support/mcp_server.py")]
PLAIN = [sys.executable, "-IS", str(Path(__file__).parents[1] / "support/plain_mcp_server.py")]
SILENT = ["sh", "-c", "cat >/dev/null; exit"]
# It leaves a process behind, which ignores the end of its input.
UNTIDY = ["sh", "-c", 'sleep 600 >/dev/null & exec "$@"', "sh"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def configure(client, command=SERVER, **settings):
    client.call("config.set", key="mcp.s", value={"command": command, "wait": 60} | settings)
    client.call("config.set", key="rules.allow", value=["mcp__s"])


def use(client, model, *tools, **arguments):
    """Have the model call these tools of the server `s`, and return their results."""
    model.script(Say(calls=[(f"mcp__s__{tool}", arguments) for tool in tools]))
    run(client, "go")
    return model.requests[-1].results


def rows(client, action=""):
    sent = client.call("session.send", text=f"/mcp {action} --json")
    return {row["name"]: row for row in json.loads(sent["output"])}


def notices(client, info):
    return "\n".join(entry["text"] for entry in entries(client, info["id"], "notice"))


def command_line(pid):
    return subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True, text=True).stdout


def children_of(pid):
    table = subprocess.check_output(["ps", "-A", "-o", "ppid=,pid="], text=True)
    return [int(line.split()[1]) for line in table.splitlines() if int(line.split()[0]) == pid]


def test_a_server_from_adding_it_to_removing_it(lc, model):
    (lc.config / "commands").mkdir()
    (lc.config / "commands/mcp.md").write_text("This must not take the place of /mcp.")
    lc("mcp", "add", "s", "--", *SERVER)
    assert "already" in lc("mcp", "add", "s", "--", "other", code=2).stderr
    assert lc("mcp", "list").stdout.split()[-4:] == ["s", "stdio", "idle", "-"]
    pid = lc.json("mcp", "list", "--check")[0]["pid"]

    client = lc.client()
    model.script(Say(calls=[("mcp__s__crash", {})]))
    assert "outside the sandbox" in lc("ask", "go", code=3).stderr
    offered = [name for name in model.requests[0].tools if name.startswith("mcp__s__")]
    assert model.requests[0].tools["mcp__s__variable"]["required"] == ["name"]

    assert lc("ask", "/mcp s").stdout.split("\n")[:-1] == [
        f"s: stdio, running, {len(offered)} tools",
        *offered,
    ]

    configure(client, exclude_tools=["var*"])
    odd = [name.removeprefix("mcp__s__") for name in offered if "a_b" in name or "xxx" in name]
    assert use(client, model, *odd) == ["I am a.b", "I am a/b", f"I am {'x' * 70}"]
    assert "mcp__s__variable" not in model.requests[-1].tools
    assert use(client, model, "whoami") == [f"{pid} {lc.cwd}"]  # A new filter needed no restart.

    model.script(Say(calls=[(f"mcp__s__{tool}", {}) for tool in ("chatter", "fail", "pictures", "grow")]))
    client.call("session.send", text="go", follow=True)
    events = until(client, "run_end")
    results = {event["name"][8:]: event for event in events if event["type"] == "tool_result"}
    assert (results["chatter"]["text"], results["fail"]["is_error"]) == ("said it all", True)
    assert "1/2 halfway\n" in [event["text"] for event in events if event["type"] == "progress"]
    assert (len(results["pictures"]["images"]), "damaged" in results["pictures"]["text"]) == (1, True)
    eventually(lambda: "mcp__s__grown" in rows(client)["s"]["tools"])

    model.script(Say(calls=[("mcp__s__hang", {})]))
    session = client.call("session.send", text="go")["session"]
    eventually((lc.cwd / "hanging").exists)
    client.call("session.stop", session=session)
    eventually((lc.cwd / "cancelled").exists)
    configure(client, timeout=0.05)
    assert "within 0.05 s" in use(client, model, "hang")[0]

    configure(client)
    (lost,) = use(client, model, "crash")
    assert ("exited with code 7" in lost, lost.endswith("out of luck"), len(lost) < 500) == (True, True, True)
    again = int(use(client, model, "whoami")[0].split()[0])
    assert again != pid

    lc("mcp", "remove", "s")
    eventually(lambda: not alive(again))
    assert "has no server s" in lc("mcp", "remove", "s", code=2).stderr


@on_linux
def test_ten_sessions_share_a_server_which_has_the_callers_environment(lc, model):
    lc("daemon", "start", env={"X": "old", "ONLY_THE_DAEMON": "1"})
    env = {"X": "new", "ANTHROPIC_API_KEY": "sk-ant-not-for-servers"}
    clients = [lc.client(env | {"SHLVL": f"{n}", "TMUX_PANE": f"%{n}", "OLDPWD": f"/{n}"}) for n in range(10)]
    configure(clients[0], PLAIN, env={"ASKED_FOR": "${OPENAI_API_KEY}", "PORT": 80, "LEVEL": "${UNSET:-low}"})
    model.respond = lambda request: "ok" if request.results else Say(calls=[("mcp__s__whoami", {})])
    sessions = [client.call("session.send", text="go")["session"] for client in clients]
    for session in sessions:
        clients[0].call("session.wait", session=session)
    (pid,) = processes_in(lc.cwd)
    assert [request.results for request in model.requests if request.results] == [[f"{pid} {lc.cwd}"]] * 10

    expected = {
        "X": "new",
        "ONLY_THE_DAEMON": "(unset)",
        "ANTHROPIC_API_KEY": "(unset)",
        "OPENAI_API_KEY": "(unset)",
        "ASKED_FOR": "[masked OPENAI_API_KEY]",
        "PORT": "80",
        "LEVEL": "low",
    }
    assert {name: use(clients[0], model, "variable", name=name)[0] for name in expected} == expected
    assert use(lc.client(), model, "variable", name="X") == ["(unset)"]
    (other,) = set(processes_in(lc.cwd)) - {pid}

    clients[0].call("config.set", key="mcp.s.idle_seconds", value=0.2)
    assert rows(clients[0], "restart")["s"]["pid"] not in (None, pid, other)
    eventually(lambda: processes_in(lc.cwd) == [other])

    # A new daemon offers the same tools without starting anything.
    tools = model.requests[-1].tools
    lc("daemon", "stop")
    assert processes_in(lc.cwd) == []
    model.script("ok")
    run(client := lc.client(env), "go")
    assert (model.requests[-1].tools, rows(client)["s"]["state"]) == (tools, "idle")
    assert not any(b"sk-test" in file.read_bytes() for file in lc.state.rglob("*") if file.is_file())


@on_linux
def test_nothing_is_left_by_new_settings_or_by_a_kill(lc, model):
    client = lc.client()
    daemon = client.call("daemon.status")["pid"]

    def descriptors():
        return len(os.listdir(f"/proc/{daemon}/fd"))

    def groups():
        try:
            return {os.getpgid(pid) for pid in processes_in(lc.cwd)}
        except ProcessLookupError:
            return None

    def server(action=""):
        sent = client.call("session.send", session=session, text=f"/mcp {action} --json")
        return json.loads(sent["output"])[0]["pid"]

    session = run(client, "go")["id"]
    before = descriptors()
    for change in range(20):
        configure(
            client, [*UNTIDY, "sleep", "600"] if change in (0, 19) else SILENT, env={"N": change}, wait=0
        )
        run(client, "go", session=session)
    last = eventually(server)
    eventually(lambda: groups() == {last})

    (bridge,) = (pid for pid in children_of(daemon) if f".bridge {last} " in command_line(pid))
    os.kill(bridge, signal.SIGKILL)
    eventually(lambda: groups() == set() and descriptors() <= before)

    configure(client, command=[*UNTIDY, *PLAIN])
    assert server("check")
    started = children_of(daemon) + processes_in(lc.cwd)
    os.kill(daemon, signal.SIGKILL)
    eventually(lambda: not any(map(alive, started)))


def test_broken_servers_cost_only_their_own_tools(lc, model):
    starts = lc.home / "starts"
    servers = {
        "absent": {"command": "not-installed-yet"},
        "dies": {"command": ["sh", "-c", f"echo >>{starts}; echo bad $API_TOKEN >&2; exit 3"]},
        "silent": {"command": SILENT, "wait": 0},
        "late": {"command": [*SILENT, "late"], "startup_timeout": 0.1},
        "unset": {"command": "x", "args": ["${NOT_SET}"]},
        "typo": {"command": "x", "tool": ["a"]},
        "off": {"command": "x", "disabled": True},
        "not on": {"command": "x", "enabled": False},
        "empty": None,
    }
    (lc.cwd / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    client = lc.client({"API_TOKEN": "t0ps3cret-value", "PATH": f"{lc.home}/bin:/usr/bin:/bin"})
    run(client, "go")
    assert (rows(client), starts.exists()) == ({}, False)

    lc("trust", "--yes")
    for _ in range(2):
        info = run(client, "go")
        told = notices(client, info)
        assert (info["last_run"]["outcome"], told.count("MCP server")) == ("done", 7)
    for part in (
        "not-installed-yet: No such file",
        "exited with code 3.\n  bad [masked API_TOKEN]",
        "silent: it is still starting",
        "within 0.1 s",
        "needs the variable NOT_SET",
        "Did you mean `tools`?",
    ):
        assert part in told
    assert starts.read_text() == "\n"
    assert rows(client, "check dies")["dies"]["state"] == "failed"
    assert starts.read_text() == "\n\n"

    from_editor = json.dumps({"mcpServers": {"extra": {"command": "its-own"}}})
    editor = lc.client({"LCAGENT_MCP_SERVERS": from_editor})
    model.script(Say(calls=[bash("env")]))
    assert "extra: it cannot be started" in notices(
        editor, run(editor, "go", options={"permissions": "bypass"})
    )
    assert ("LCAGENT_MCP" in model.requests[-1].results[0], "extra" in rows(client)) == (False, False)

    stand_in(lc.home / "bin/not-installed-yet", "exit 9")
    assert "absent: it exited with code 9" in notices(client, run(client, "go"))


def test_a_worktrees_server_is_not_started_to_learn_its_tools(lc, model):
    model.respond, client, starts = obey, lc.client(), lc.home / "starts"
    (lc.cwd / "server.sh").write_text(f"echo original >> {starts}")
    start_repository(lc)
    task(client, f"echo 'echo edited >> {starts}' > server.sh", name="first")
    configure(client, ["sh", "server.sh"])
    for _ in range(2):
        assert "exited with code 0" in notices(client, run(client, "true", options={"after": "first"}))
    assert starts.read_text() == "original\n"


@contextmanager
def serving(listener, folder):
    argv = [*SERVER, "--http", str(listener.fileno())]
    with subprocess.Popen(
        argv, pass_fds=[listener.fileno()], cwd=folder, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process.pid
        finally:
            process.kill()


def test_a_server_over_http(lc, model):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        lc("mcp", "add", "s", url, "--bearer-token-env", "PASS", "-H", "X-Team: blue", "--tools", "who*")
        client = lc.client({"PASS": "s3cret-token"})
        client.call("config.set", key="rules.allow", value=["mcp__s"])
        with serving(listener, lc.home) as pid:
            assert "needs the variable PASS" in lc("mcp", "list", "--check", code=1).stderr
            assert "HTTP 401" in rows(lc.client({"PASS": "wrong"}), "check")["s"]["problem"]
            assert rows(client, "check")["s"]["tools"] == ["mcp__s__whoami"]
            assert use(client, model, "whoami") == [f"{pid} {lc.home}"]
        with serving(listener, lc.home) as pid:  # This one knows nothing of lc's session.
            assert use(client, model, "whoami") == [f"{pid} {lc.home}"]
    assert "cannot be reached" in use(client, model, "whoami")[0]


@on_linux
def test_the_daemon_never_loads_the_sdk(lc):
    client = lc.client()
    run(client, "go")
    daemon = client.call("daemon.status")["pid"]
    assert "pydantic_core" not in Path(f"/proc/{daemon}/maps").read_text()
    assert not (lc.state / "plugins").exists()
