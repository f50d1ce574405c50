"""The daemon under many followers, many sessions and long ones."""

import json
import os
import signal
import statistics
import subprocess
import sys
import threading
import time

from tests.support.following import bash, entries, run, until
from tests.support.model_server import ModelServer, Say
from tests.support.user import User


def measure(root):
    figures = {}
    for part in (latency, followers, cold_start, many_sessions, large_session, long_run):
        (root / part.__name__).mkdir()
        with ModelServer() as model:
            lc = User(root / part.__name__, model.url)
            try:
                figures |= part(lc, model)
            finally:
                lc.close()
    return figures


def milliseconds(action, runs=9, before=lambda: None):
    times = []
    for _ in range(runs):
        before()
        began = time.perf_counter()
        action()
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


class Stamped(Say):
    """Each word is the moment at which the server sent it."""

    @property
    def words(self):
        return (f"{time.perf_counter()} " for _ in range(int(self.text or 0)))


def delays(client):
    found = []
    for event in client.events():
        if event["type"] == "delta":
            found += [(time.perf_counter() - float(word)) * 1000 for word in event["text"].split()]
        elif event["type"] == "run_end":
            break
    return found


def latency(lc, model):
    model.script(Stamped("300", gap=0.005))
    client = lc.client()
    client.call("session.send", text="go", follow=True)
    return {"a delta from the model to a client, ms": statistics.median(delays(client))}


def followers(lc, model):
    client = lc.client()

    def one_run(count):
        hold = threading.Event()
        steps = (Say("Some words. " * 20, calls=[bash(f"echo {n}")]) for n in range(300))
        model.script(Say(calls=[bash("true")], hold=hold), *steps)
        session = client.call("session.send", text="go")["session"]
        started = []
        for n in range(count):
            with (lc.home / f"out{n}").open("w") as out:
                started.append(lc.start("follow", session, "--json", stdout=out))
        while not all((lc.home / f"out{n}").stat().st_size for n in range(count)):
            time.sleep(0.05)
        if count > 1:
            started[0].send_signal(signal.SIGSTOP)
        began = time.time()
        hold.set()
        # By the log: the answer to `wait` comes only after all the followers have woken to exit.
        took = (client.call("session.wait", session=session)["last_run"]["time"] - began) * 1000
        started[0].send_signal(signal.SIGCONT)
        for follower in started:
            follower.wait()
        model.requests.clear()
        return took

    pairs = [(one_run(1), one_run(51)) for _ in range(5)]
    return {
        "300 steps with one follower, ms": statistics.median(one for one, _ in pairs),
        "300 steps with 50 followers and one suspended, ms": statistics.median(many for _, many in pairs),
    }


def cold_start(lc, model):
    return {
        "lc ask with no daemon, ms": milliseconds(
            lambda: lc("ask", "hi"), before=lambda: lc("daemon", "stop")
        )
    }


def many_sessions(lc, model):
    def start():
        return milliseconds(lambda: lc("daemon", "start"), before=lambda: lc("daemon", "stop"))

    figures = {"daemon start with no sessions, ms": start()}
    model.script(Say(calls=[bash("seq 200")]), "An answer about NEEDLE and the parser. " * 10)
    session = run(lc.client(), "a question about NEEDLE")["id"]
    log = (lc.state / "sessions" / f"{session}.jsonl").read_text()
    for n in range(10_000):
        (lc.state / "sessions" / f"{n:08x}.jsonl").write_text(log.replace("NEEDLE", f"word{n}"))
    lc("daemon", "restart")
    return figures | {
        "10,000 sessions: rebuilding both indexes, ms": milliseconds(lambda: lc("search", "word7"), runs=1),
        "10,000 sessions: daemon start, ms": start(),
        "10,000 sessions: lc ask, ms": milliseconds(lambda: lc("ask", "hi")),
        "10,000 sessions: lc ls, ms": milliseconds(lambda: lc("ls")),
        "10,000 sessions: lc ls --all, ms": milliseconds(lambda: lc("ls", "--all")),
        "10,000 sessions: lc search, a rare word, ms": milliseconds(lambda: lc("search", "word77")),
        "10,000 sessions: lc search, a common word, ms": milliseconds(lambda: lc("search", "parser")),
    }


def large_session(lc, model):
    model.script(*(Say("Next.", calls=[bash(f"seq {n}000 {n}800")]) for n in range(100, 110)))
    session = run(lc.client(), "go")["id"]
    lc("daemon", "stop")
    path = lc.state / "sessions" / f"{session}.jsonl"
    _, *records = map(json.loads, path.read_text().splitlines())
    with path.open("a") as log:
        shift = 0
        while log.tell() < 50_000_000:
            shift += len(records)
            for record in records:
                moved = {
                    key: record[key] + shift for key in ("seq", "parent", "after", "input") if key in record
                }
                if record["type"] != "prefix":
                    log.write(json.dumps(record | moved) + "\n")
    os.sync()  # Or the next prompt's own sync would wait for these 50 MB, and that would count as a stall.
    model.script(Stamped("1500", gap=0.002))
    watcher = lc.client()
    watcher.call("session.send", text="stream", follow=True)
    until(watcher, "delta")
    script = (
        "import sys, time, lc_client; client = lc_client.Client(); began = time.perf_counter();"
        "client.call('session.info', session=sys.argv[1]); print((time.perf_counter() - began) * 1000)"
    )
    opening = subprocess.Popen([sys.executable, "-c", script, session], env=lc.env, stdout=subprocess.PIPE)
    stall = max(delays(watcher))
    return {
        "opening a cold 50 MB session, ms": float(opening.communicate()[0]),
        "the longest stall of another stream meanwhile, ms": stall,
    }


def long_run(lc, model):
    (lc.cwd / "file").write_text("line\n" * 2100)
    model.window = 128_000

    def respond(request):
        model.requests.clear()
        n = next(numbers)
        calls = [("read", {"path": "file", "offset": n + 1, "limit": 3})]
        return Say(calls=calls) if n < 2020 and request.tools else "Done."

    numbers, model.respond, client = iter(range(9999)), respond, lc.client()
    session = client.call("session.send", text="go", options={"max_steps": 3000})["session"]
    while client.call("session.wait", session=session, timeout=10)["status"] == "running":
        pass
    assert len(entries(client, session, "assistant")) > 2010
    own = [step["seconds"]["lc"] * 1000 for step in lc.json("inspect", session)[0]["steps"]]
    return {
        "lc's own time for steps 5 to 15, ms": statistics.median(own[4:15]),
        "lc's own time for steps 1,995 to 2,005, ms": statistics.median(own[1994:2005]),
    }
