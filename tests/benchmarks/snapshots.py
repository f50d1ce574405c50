"""What snapshots add to a run, in an empty repository and in one of 100,000 files."""

import os
import shutil
import statistics
import subprocess
import time

from tests.benchmarks._daemon import Vitals
from tests.support.following import bash, run
from tests.support.model_server import ModelServer, Say
from tests.support.user import User

FILES = 100_000
LOOSE = 5_000  # git packs them by itself at 6,700.


def milliseconds(work, times=1):
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        work()
        taken.append((time.perf_counter() - began) * 1000)
    return statistics.median(taken)


def fill(lc):
    """A clone that has been worked in: packed, but for its latest objects."""
    stream = ["commit refs/heads/main\ncommitter a <a@example.com> 0 +0000\ndata 0\n"]
    for n in range(FILES):
        stream.append(f"M 644 inline p{n % 50}/q{n % 2000}/m{n}.py\ndata <<END\nVALUE = {n}\nEND\n")
    subprocess.run(
        ["git", "fast-import", "--quiet"], input="".join(stream), text=True, cwd=lc.cwd, check=True
    )
    lc.git("reset", "-q", "--hard")
    for n in range(LOOSE):
        (lc.cwd / f"p{n % 50}/q{n % 2000}/m{n}.py").write_text(f"VALUE = -{n}\n")
    lc.git("add", "-u")
    time.sleep(1.1)  # Until then git distrusts the files' times, which slows `git status` down.
    lc.git("status")
    os.sync()


def measure(root):
    with ModelServer() as model:
        lc = User(root, model.url)
        try:
            return _measure(lc, model)
        finally:
            lc.close()


def _measure(lc, model):
    client = lc.client()

    def running(*calls):
        def work():
            model.script(*(Say(calls=[call]) for call in calls))
            assert run(client, "go")["outcome"] == "done"

        return work

    # lc can tell that `ls` writes nothing, so it takes no snapshot for it. Of `env` it cannot.
    question, plain, unknown = running(), running(bash("ls p0")), running(bash("env ls p0"))
    writing = running(bash("date +%N >> p0/q0/m0.py"))
    lc.git("init", "-q", "-b", "main")
    question()
    figures = {"a question, in an empty repository (ms)": milliseconds(question, 15)}
    fill(lc)
    plain()
    figures |= {
        "a question, with 100,000 files (ms)": milliseconds(question, 15),
        "git status (ms)": milliseconds(lambda: lc.git("status"), 5),
        "a run of one command, without a snapshot (ms)": milliseconds(plain, 9),
        "the same, with the first snapshot ever (ms)": milliseconds(unknown),
        "the same, with later snapshots (ms)": milliseconds(unknown, 9),
        "the same, when it changes a file (ms)": milliseconds(writing, 9),
        "undo of that run (ms)": milliseconds(lambda: client.call("session.undo", session=".")),
    }
    time.sleep(8)  # The daemon tidies up once it is quiet.
    figures["the idle daemon afterwards (MiB)"] = Vitals(client).mebibytes()

    def after_restart():
        nonlocal client
        lc("daemon", "stop")
        os.sync()
        client = lc.client()
        plain()
        return milliseconds(unknown)

    def from_nothing():
        shutil.rmtree(lc.state / "checkpoints")
        return after_restart()

    return figures | {
        "a run with a new daemon's first snapshot (ms)": statistics.median(after_restart() for _ in range(3)),
        "the same, with the store deleted (ms)": statistics.median(from_nothing() for _ in range(3)),
    }
