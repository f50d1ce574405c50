"""`lc rpc`, as an editor's plugin holds it open for days."""

import json
import os
import signal
import subprocess
import threading

from lc_shared import errors
from tests.support.following import entries
from tests.support.model_server import Say
from tests.support.user import DEADLINE


class Plugin:
    def __init__(self, lc):
        self.process, self.events = lc.start("rpc", stdin=subprocess.PIPE), []

    def send(self, method, **params):
        print(
            json.dumps({"id": method, "method": method, "params": params}),
            file=self.process.stdin,
            flush=True,
        )

    def until(self, **fields):
        """The next response or event that has `fields`."""
        while True:
            if "method" in (message := json.loads(self.process.stdout.readline())):
                self.events.append(message := message["params"])
            if fields.items() <= message.items():
                return message

    def call(self, method, **params):
        self.send(method, **params)
        return self.until(id=method)["result"]


def test_it_carries_on_from_one_daemon_to_the_next(lc, model):
    plugin, other = Plugin(lc), lc("bg", "--name", "other", "elsewhere").stdout.strip()
    session = plugin.call("session.send", text="one", follow=True)["session"]
    plugin.call("session.wait", session=session)
    plugin.call("session.subscribe", session="other")
    plugin.call("session.wait", session=other)
    plugin.send("session.watch", after=plugin.call("session.watch")["change"])
    plugin.call("session.unsubscribe", session="other")
    heard = len(plugin.events)

    lc("daemon", "stop")
    assert plugin.until(id="session.watch")["error"]["code"] == errors.FAILED
    lc("daemon", "status", code=1)
    lc("ask", "-s", other, "unheard")
    lc("ask", "-s", session, "two")
    plugin.until(type="user", text="two")

    model.script(Say("Cut", hold=threading.Event()))
    plugin.send("session.send", session=session, text="three")  # Its events may come before its response.
    plugin.until(type="delta", text="Cut")
    os.kill(plugin.call("daemon.status")["pid"], signal.SIGKILL)
    plugin.until(type="status", status="interrupted")

    logged = [event["seq"] for event in plugin.events if event["session"] == session and "seq" in event]
    assert logged == [entry["seq"] for entry in entries(lc.client(), session) if entry["seq"] >= logged[0]]
    assert other not in {event["session"] for event in plugin.events[heard:]}
    lc("daemon", "stop")
    assert plugin.call("session.info", session=session)["status"] == "interrupted"
    assert (plugin.process.communicate()[1], plugin.process.returncode) == ("", 0)


def test_it_outlasts_a_crash_after_which_no_daemon_can_start(lc, model):
    plugin, lock = Plugin(lc), lc.state / "start.lock"
    model.script(Say("Cut", hold=threading.Event()))
    plugin.send("session.send", text="one", follow=True)
    plugin.until(type="delta")
    lock.unlink()
    lock.mkdir()
    plugin.send("session.wait", session=".")
    os.kill(plugin.call("daemon.status")["pid"], signal.SIGKILL)
    plugin.until(id="session.wait")
    plugin.send("session.list")
    assert "cannot start" in plugin.until(id="session.list")["error"]["message"]
    lock.rmdir()
    assert plugin.call("session.info", session=".")["status"] == "interrupted"


def test_a_closed_stdin_is_an_empty_one_and_the_daemon_needs_no_directory(lc):
    script = "lc rpc <&- && lc <&- && mkdir gone && cd gone && rmdir ../gone && lc daemon restart"
    subprocess.run(["sh", "-c", script], env=lc.env, cwd=lc.cwd, check=True, timeout=DEADLINE)


def test_many_requests_at_once_are_all_answered(lc):
    request = {"method": "session.list", "params": {"cwd": "./" * 1000}}
    lines = [json.dumps({"id": n, **request}) for n in range(600)]
    out = lc("rpc", input="\n".join([*lines, '{"id": 600, "method": "hello", "params": []}'])).stdout
    assert sorted(json.loads(line)["id"] for line in out.splitlines()) == list(range(601))
