"""Shells and sandboxes that are started before their command is known."""

import gc
import os
import shutil
import signal
import subprocess

import pytest
import trio
import trio.testing

from lc_daemon.workspace import processes
from lc_daemon.workspace.invocation import Invocation
from lc_daemon.workspace.spawner_program import parent_of, pids
from tests.support.user import DEADLINE, alive, eventually

LINES = [
    "nonesuch\n\nnonesuch",
    "set -e; false; echo unreached",
    "trap 'echo bye $?' EXIT; exit 7",
    'echo $0 $# $LINENO "$REPLY" "$IFS"; echo "$BASH_EXECUTION_STRING"',
    "cat <<'END'\n  a \\ $b\n\n\x01\x7f\nEND\n\n",
    "  echo a\\",
    "shopt -s extglob\necho @(a|b)",
    "echo ${unset?} never\necho next",
    "test -p /dev/stdin || test -t 0 || cat; echo $?",
    "return; echo $?",
    "echo 日本語 é",
    "printf %s " + "é" * 60_000 + " | wc -c",
    os.fsdecode(b"echo >/dev/null \xf0"),
]


async def until(condition):
    await trio.to_thread.run_sync(eventually, condition)


def children(pid):
    return [child for child in pids() if parent_of(child) == pid]


async def waiting_shell(sh):
    spawner = int(await sh.ok("echo $PPID", "full"))
    await until(lambda: children(spawner))
    return children(spawner)[0]


async def compare_with_an_argument(sh, line, access):
    plain = await trio.run_process(
        [shutil.which("bash", path=sh.scope.caller.env["PATH"]), "-c", line],
        stdin=subprocess.DEVNULL,
        capture_stdout=True,
        stderr=subprocess.STDOUT,
        cwd=sh.root,
        env=sh.scope.caller.env,
        check=False,
    )
    finished = await sh(line, access)
    output = plain.stdout.decode().replace("\x01\x7f", "")
    assert (finished.exit_code, finished.output) == (plain.returncode, output), line


async def test_a_command_does_what_it_would_as_an_argument(sh, access):
    for line in LINES:
        await compare_with_an_argument(sh, line, access)


@pytest.mark.parametrize(
    "variable", ["SHELLOPTS=xtrace", "BASH_FUNC_read%%=() { :; }", "BASH_FUNC_exec%%=() { echo mine; }"]
)
async def test_it_does_so_whatever_is_exported_to_bash(sh, variable):
    sh.export(**dict([variable.split("=")]))
    await compare_with_an_argument(sh, "echo one", "full")


def test_a_shell_waits_for_longer_than_an_exported_time_limit(tmp_path):
    shell, _ = Invocation.of("bash", {}, tmp_path, 0o22, None).with_command("")
    late = ["sh", "-c", '(sleep 0.1; printf "echo \\$TMOUT\\0") | TMOUT=0.001 "$@"', "sh", *shell.argv]
    assert subprocess.check_output(late) == b"0.001\n"


async def test_the_next_command_gets_the_shell_that_waits_unless_it_has_died(sh):
    shell = await waiting_shell(sh)
    assert await sh.ok("echo $$", "full") == f"{shell}\n"
    os.kill(shell := await waiting_shell(sh), signal.SIGKILL)
    await until(lambda: not os.path.exists(f"/proc/{shell}"))
    assert await sh.ok("echo fine", "full") == "fine\n"
    shell = await waiting_shell(sh)
    await sh.shell.release()
    await until(lambda: not alive(shell))


async def test_a_shell_that_waits_in_a_replaced_folder_is_not_used(sh):
    await waiting_shell(sh)
    sh.root.rename(sh.top / "old")
    sh.write("new")
    assert await sh.ok("ls", "full") == "new\n"


async def test_a_start_up_script_runs_only_for_commands(sh):
    sh.export(BASH_ENV=str(sh.write("start.sh", "echo ran >> runs; cat")))
    assert await sh.ok("cat runs", "full") == "ran\n"
    assert await sh.ok("echo second; cat runs", "full") == "second\nran\nran\n"
    await sh.shell.aclose()
    assert (sh.root / "runs").read_text() == "ran\nran\n"


@pytest.mark.usefixtures("sandbox")
async def test_a_command_sees_no_other_shell_and_not_its_own_text(sh):
    await sh.ok("true")
    listing = await sh.ok("cat /proc/[0-9]*/cmdline # my-server")
    assert listing.count("--norc") == 1 and "my-server" not in listing


@pytest.mark.usefixtures("sandbox")
async def test_a_shell_that_was_never_used_leaves_no_descriptor(sh):
    gc.collect()
    before = len(os.listdir("/proc/self/fd"))
    await sh.ok("true")
    await until(lambda: sh.shell.backend._running[0].spawner._spare)
    await sh.shell.aclose()
    await trio.testing.wait_all_tasks_blocked()
    assert len(os.listdir("/proc/self/fd")) <= before


def test_a_command_that_was_cut_short_is_not_run(tmp_path):
    shell, text = Invocation.of("bash", {}, tmp_path, 0o22, None).with_command("echo whole")
    assert subprocess.run(shell.argv, input=text, capture_output=True, check=True).stdout == b"whole\n"
    assert not subprocess.run(shell.argv, input=text[:8], capture_output=True, check=False).stdout


@pytest.mark.usefixtures("sandbox")
async def test_a_sandbox_goes_up_early_only_where_commands_have_run(sh, monkeypatch):
    monkeypatch.setattr(processes, "THINKING_SECONDS", 0)
    spawned, spawn = [], sh.scope.spawn
    sh.scope.spawn = lambda work: (spawned.append(work), spawn(work))
    sh.shell.anticipate()
    assert not spawned

    await sh.ok("true")
    await sh.shell.aclose()
    sh.scope.run += 1
    sh.shell.anticipate()
    await until((sh.root / ".lc").exists)
    await sh.shell.release()
    assert not os.listdir(sh.root)


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(("late", "sandboxes"), [("notes.txt", 1), ("sub/id_rsa", 2)])
async def test_an_early_sandbox_is_used_only_if_its_walls_still_hold(sh, monkeypatch, late, sandboxes):
    monkeypatch.setattr(processes, "THINKING_SECONDS", 0)
    await sh.ok("true")
    await sh.shell.aclose()
    sh.scope.run += 1
    sh.shell.anticipate()
    await until(lambda: sh.shell.backend._running)
    sh.write(late, "private")
    with trio.fail_after(DEADLINE):
        assert ("private" in (await sh(f"cat {late}")).output) == (sandboxes == 1)
    assert len(sh.shell.backend._running) == sandboxes
