"""Plants keys wherever lc takes them, has servers quote them, and searches all that lc makes."""

import base64
import json
import re
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.following import bash
from tests.support.model_server import Fail, Raw, Say

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

MCP_SERVER = [sys.executable, str(Path(__file__).parents[1] / "support/mcp_server.py")]
LISTINGS = "ls -a;inbox;usage;models;tools;rules;plugins;mcp list;config show;daemon status;search refused"


def planted(where):
    return f"Planted-{where}-0123"


def found_in(text):
    """The planted values in `text`, also as a Basic login spells them."""
    logins = (base64.b64decode(word + "==") for word in re.findall(r"bWU6(?:[\w+/]{4})+", text))  # "me:"
    return set(re.findall(r"Planted-\w+", f"{text} {list(logins)}"))


def own_processes(daemon):
    """The command line and the environment of the daemon and of each program of lc's below it."""
    table = subprocess.check_output(["ps", "-A", "-o", "ppid=,pid="], text=True)
    pairs, family = [tuple(map(int, line.split())) for line in table.splitlines()], [daemon]
    for parent in family:
        family += [pid for ppid, pid in pairs if ppid == parent]
    listed = {}
    for pid in family:
        with suppress(OSError):
            command = Path(f"/proc/{pid}/cmdline").read_text()
            listed[command] = ""  # Only root may read the spawner's environment.
            # These are the user's programs, and are meant to have theirs.
            if MCP_SERVER[1] not in command and "--norc" not in command:
                listed[command] = Path(f"/proc/{pid}/environ").read_text()
    return listed


def test_no_planted_value_is_in_anything_that_lc_makes(lc, model):
    def with_login(where):
        return model.url.replace("://", f"://me:{planted(where)}@")

    lc.env |= {
        "OPENAI_API_KEY": planted("key"),
        "OPENAI_BASE_URL": f"{model.url}?version=1&key={planted('query')}",
        "HTTP_PROXY": with_login("proxy").removesuffix("/v1"),
        "WORK": planted("provider"),
        "MCP_TOKEN": planted("mcp"),
        "UNRELATED": planted("unrelated"),
    }
    (lc.config / "config.toml").write_text(f"""
        rules.allow = ["mcp__local"]
        providers.work = {{ type = "anthropic", base_url = "{model.url}", api_key_env = "WORK" }}
        providers.login = {{ base_url = "{with_login("login")}" }}
        providers.proxied = {{ base_url = "http://model.test/v1" }}
        mcp.local = {{ command = {json.dumps(MCP_SERVER)}, wait = 60 }}
        [mcp.remote]
        url = "{model.url}/chat/completions?token={planted("mcp_query")}"
        bearer_token_env = "MCP_TOKEN"
        wait = 60
    """)
    made = {}

    def note(*args, **options):
        done = lc(*args, code=None, **options)
        made[f"{len(made)}: lc {args[0]}"] = done.stdout + done.stderr
        return done.stdout + done.stderr

    def quote(request):
        keys = [value for name, value in request.headers.items() if re.search("auth|key", name)]
        return f"refused {request.path} {keys}"

    def answer(request, otherwise=model.answer):
        if "jsonrpc" not in request.body:
            return otherwise(request)
        error = {"code": -32000, "message": quote(request)}
        body = json.dumps({"jsonrpc": "2.0", "id": request.body.get("id"), "error": error})
        return Raw(f"data: {body}\n\n".encode())

    model.answer = answer
    calls = [bash("env | grep -v UNRELATED"), ("mcp__local__variable", {"name": "MCP_TOKEN"})]
    model.script(Say(calls=calls), Say("Done", hold=(hold := threading.Event())))
    session = lc("bg", "--permissions", "bypass", "go").stdout.strip()
    assert "MCP_TOKEN=[masked" in model.wait_for(2).results[0]
    processes = own_processes(lc.json("daemon", "status")["pid"])
    assert "bridge" in str(processes) and "spawner" in str(processes)
    made |= {f"the process {command}": command + environment for command, environment in processes.items()}
    hold.set()
    note("follow", session, "--json")
    for exempt, masked in (("", "HTTP_PROXY"), ("127.0.0.1", "url")):
        assert f"[masked {masked}]" in note("mcp", "list", "--check", env={"NO_PROXY": exempt})

    model.respond = lambda request: Fail(401, quote(request))
    for flags in ([], ["-m", "work/m"], ["-m", "login/m"], ["-m", "proxied/m"]):
        assert "refused" in note("ask", "-s", session, *flags, "hi")
    assert "refused" in note("ask", "--base-url", model.url, "--api-key", planted("flag"), "--json", "hi")
    for url in (with_login("flag_login"), f"{model.url}?api_key={planted('flag_query')}"):
        assert "stores its --base-url" in note("ask", "--base-url", url, "hi")
    assert "refused" in note("doctor")
    for listing in LISTINGS.split(";"):
        note(*listing.split(), "--json")
    for view in ("show --markdown", "show --json", "inspect", "inspect --request 2"):
        note(*view.split(), session)
    note("daemon", "logs")
    note("daemon", "stop")

    files = [path for path in lc.home.rglob("*") if path.is_file() and path.name != "config.toml"]
    made |= {str(path): path.read_text(errors="replace") for path in files}
    made["the requests"] = str([request.raw for request in model.requests])
    assert len(found_in(str([(request.path, request.headers) for request in model.requests]))) == 6
    assert [(place, found) for place, text in made.items() if (found := found_in(text))] == []
