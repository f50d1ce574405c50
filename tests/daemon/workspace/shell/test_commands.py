"""How commands start and end, in the sandbox and outside it."""

import gc
import os
import re
from dataclasses import replace

import pytest
import trio
import trio.testing

from lc_daemon.errors import ToolError
from lc_daemon.workspace import processes, shell, spawner
from lc_daemon.workspace.flood import skip_flood
from lc_daemon.workspace.jobs import DRAIN
from lc_daemon.workspace.output import KEPT_HEAD, KEPT_TAIL
from tests.support.sandbox import running
from tests.support.user import DEADLINE, alive, eventually


async def test_a_command_runs_in_the_callers_world(sh, access, monkeypatch):
    monkeypatch.setenv("DAEMONS_OWN", "leak")
    sh.export(
        COLOUR=os.fsdecode(b"caf\xe9"), BIG="x" * 100_000, BIGGER="y" * 120_000, OPENAI_API_KEY="sk-123456789"
    )
    sh.scope.caller = replace(sh.scope.caller, umask=0o077)
    finished = await sh("pwd; umask >&2; echo ${#BIGGER} $DAEMONS_OWN$OPENAI_API_KEY; exit 3", access)
    assert (finished.exit_code, finished.output) == (3, f"{sh.root}\n0077\n120000\n")
    assert (await sh.ok("printf $COLOUR | od -An -tx1", access)).split() == ["63", "61", "66", "e9"]
    sh.export(COLOUR="blue")
    assert await sh.ok("echo $COLOUR", access) == "blue\n"
    assert (await sh("kill -TERM $$", access)).exit_code == 143
    assert await sh.ok("yes | head -1; ls /proc/$$/fd; true", access) == "y\n0\n1\n2\n"


async def test_nothing_waits_for_a_person(sh):
    sh.export(PAGER="less", GIT_PAGER="less", EDITOR="vi", GIT_EDITOR="vi")
    sh.git("init")
    sh.git("commit", "--allow-empty", "-m", "first")
    assert await sh.ok("cat", "full") == ""
    assert "/dev/tty" in await sh.fails("read x < /dev/tty", "full")
    assert "first" in await sh.ok("git --paginate log", "full")
    commit = "git -c user.name=a -c user.email=a@example.com commit --allow-empty"
    assert "-m or -F" in await sh.fails(commit, "full")


async def test_a_command_ends_with_its_shell_and_the_rest_becomes_a_job(sh, access, forever):
    assert await sh.ok(f"sleep {forever} & echo up", access) == "up\n[What it left running is job 1.]"
    assert await sh.ok(f"sleep {forever} >/dev/null 2>&1 &", access) == "[What it left running is job 2.]"
    assert await sh.ok(f"setsid sleep {forever} & printf é", access) == "é\n[What it left running is job 3.]"
    await sh.shell.release()
    assert sh.shell.busy
    await trio.to_thread.run_sync(eventually, lambda: len(running(forever)) == 3)
    for job in sh.shell.jobs.values():
        await job.stop()
        assert job.status == "stopped"
    assert not sh.shell.busy and not running(forever)


async def test_a_timeout_ends_the_whole_pipeline_and_keeps_the_output(sh, access, forever):
    await sh.ok("true", access)
    job = await sh.shell.start(f"echo early; timeout 900 sleep {forever} | cat; true", access)
    await job.wait_for_news(DEADLINE)
    finished = await sh.shell.finish(job, 0.05)
    assert finished.exit_code == 124
    assert finished.output.startswith("early\n[Stopped after 0.05 s.")
    assert not running(forever)


async def test_cancelling_asks_first_and_then_kills(sh, forever):
    script = f"trap 'touch asked' TERM; echo ready; while :; do sleep {forever} & wait; done"
    with trio.CancelScope() as scope:
        await sh(script, "full", progress=lambda _: scope.cancel())
    assert scope.cancelled_caught and (sh.root / "asked").exists()
    assert not running(forever)


async def test_closing_ends_even_what_has_left_its_session(sh, access, forever):
    await sh.ok(
        f"(setsid sh -c 'touch up; sleep {forever}; :' >/dev/null 2>&1 &); until [ -e up ]; do :; done",
        access,
    )
    assert running(forever)
    await sh.shell.aclose()
    assert not running(forever)
    assert await sh.ok("echo again", access) == "again\n"


async def test_a_spawner_that_was_killed_is_replaced(sh):
    assert (await sh("kill -KILL $PPID", "full")).exit_code == 137
    assert await sh.ok("kill -TERM $PPID; echo fine", "full") == "fine\n"


async def test_a_spawner_is_shared_and_goes_when_idle(sh, monkeypatch):
    first = await sh.ok("echo $PPID", "full")
    monkeypatch.setattr(processes, "IDLE_SECONDS", 0.01)
    assert await sh.ok("echo $PPID", "full") == first
    await sh.shell.release()
    second = await sh.ok("echo $PPID", "full")
    await trio.to_thread.run_sync(eventually, lambda: not alive(int(first)) and not alive(int(second)))
    assert first != second


async def test_a_command_that_comes_as_the_idle_time_ends_is_not_lost(sh, mock_clock, monkeypatch):
    mock_clock.rate = 1
    monkeypatch.setattr(processes, "IDLE_SECONDS", 5)
    for number in range(12):  # trio's order of tasks is random.
        assert await sh.ok(f"echo {number}", "full") == f"{number}\n"
        await trio.testing.wait_all_tasks_blocked()
        mock_clock.jump(6)


async def test_parallel_commands_keep_their_own_output_and_leak_nothing(sh, access):
    before, outputs = len(os.listdir("/proc/self/fd")), {}

    async def run(number):
        outputs[number] = await sh(f"echo {number}; exit {number}", access)

    async with trio.open_nursery() as nursery:
        for number in range(30):
            nursery.start_soon(run, number)
    assert all((each.exit_code, each.output) == (n, f"{n}\n") for n, each in outputs.items())
    await sh.shell.aclose()
    gc.collect()  # A trace is closed with its last reference.
    assert len(os.listdir("/proc/self/fd")) <= before


async def test_a_flood_keeps_its_ends_and_a_capped_copy(sh, access):
    output = await sh.ok("echo first; yes 'a line' | head -c 70000000; echo last", access)
    assert output.startswith("first\na line\n") and output.endswith("a line\nlast\n") and len(output) < 25_000
    [copy] = (sh.scope.folder / "output").iterdir()
    assert str(copy) in output and copy.stat().st_size < 2 << 20
    assert "bytes not kept" in await sh.ok(f"grep -v 'a line' {copy}", access)


async def test_the_end_of_a_flood_is_whole_and_the_gap_is_counted(sh, access):
    numbers = "".join(f"{number}\n" for number in range(1_000_000))
    sh.write("numbers", numbers)
    await sh.ok("cat" + " numbers" * 20, access)
    [copy] = (sh.scope.folder / "output").iterdir()
    start, gap, end = re.split(r"\[\.\.\. about ([\d,]+) bytes not kept \.\.\.\]\n", copy.read_text())
    assert numbers.startswith(start) and numbers.endswith(end) and len(end) > KEPT_TAIL - 10
    assert int(gap.replace(",", "")) == 20 * len(numbers) - KEPT_HEAD - KEPT_TAIL


async def test_a_flood_keeps_its_end_when_the_thread_that_skips_is_late(sh, monkeypatch):
    async def late(pipe, keep):
        skipped = await skip_flood(pipe, keep)
        await trio.sleep(3 * DRAIN)
        return skipped

    monkeypatch.setattr(spawner, "skip_flood", late)
    assert (await sh.ok("seq 250000", "full")).endswith("\n250000\n")


async def test_saved_copies_and_jobs_are_limited(sh, monkeypatch, forever):
    monkeypatch.setattr(shell, "MAX_SAVED", 2)
    monkeypatch.setattr(shell, "MAX_JOBS", 1)
    for _ in range(3):
        await sh.ok("seq 10000", "full")
    assert len(list((sh.scope.folder / "output").iterdir())) == 2
    await sh.ok("sleep 600 &", "full")
    with pytest.raises(ToolError, match="running already"):
        await sh(f"sleep {forever} &", "full")
    assert not running(forever)


async def test_live_output_is_bounded_and_clean(sh):
    sh.export(MY_TOKEN="tok-12345678")
    shown = []

    def progress(text):
        shown.append(text)
        if "masked" in text:
            sh.write("seen")

    await sh(
        "seq 100000; printf '\\033[?1049h%s\\n' $MY_TOKEN; until [ -e seen ]; do sleep .01; done",
        "full",
        progress=progress,
    )
    assert shown[-1].endswith("[masked MY_TOKEN]\n") and "\x1b" not in shown[-1]
    assert max(map(len, shown)) < 4100


@pytest.mark.parametrize(
    ("command", "cause"), [("echo \0", "NUL"), ("#" * 200_000, "Write it to a file")], ids=["nul", "long"]
)
async def test_an_impossible_command_is_explained(sh, command, cause):
    with pytest.raises(ToolError, match=cause):
        await sh(command, "full")


async def test_a_deleted_directory_is_explained(sh):
    sh.root.rmdir()
    with pytest.raises(ToolError, match="no longer exists"):
        await sh("true", "full")
