import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import lc_daemon
from lc_client.cli import main
from lc_shared import address
from tests.support.following import prompts, run
from tests.support.model_server import Say
from tests.support.user import alive, eventually


def test_twenty_clients_start_one_daemon_despite_a_stale_socket(lc):
    lc.state.mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as stale:
        path = address.socket_path(str(lc.state))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        stale.bind(path)
    (lc.cwd / "trio.py").write_text("raise SystemExit('a module of the project was imported')")
    assert lc.json("daemon", "status", code=1)["pid"] is None

    racers = [lc.start("daemon", "start") for _ in range(20)]
    assert len({racer.communicate()[0].splitlines()[0] for racer in racers}) == 1
    assert lc("daemon", "logs").stdout.count("is serving") == 1
    assert "running already" in lc("daemon", "run", code=1).stderr

    before = lc.json("daemon", "status")["pid"]
    if sys.platform == "linux":
        assert b"sk-test" not in Path(f"/proc/{before}/environ").read_bytes()
        assert os.readlink(f"/proc/{before}/cwd") == "/"
    lc("daemon", "restart")
    assert lc.json("daemon", "status")["pid"] != before
    eventually(lambda: not alive(before))


def test_a_home_too_long_for_a_socket_address(lc):
    lc.env["LCAGENT_HOME"] = str(lc.home / ("long" * 40))
    assert lc("ask", "hi there").stdout == "ok\n"
    assert list((lc.home / ("long" * 40) / "sessions").glob("*.jsonl"))


def test_a_home_that_is_relative_and_has_files_of_the_users(lc, model):
    home = lc.cwd / "mine"
    (home / "tmp").mkdir(parents=True)
    (home / "tmp/precious").touch()
    (home / "config.toml").write_text('model = "from-the-file"')
    lc.env["LCAGENT_HOME"] = str(home)  # So that the fixture stops this daemon.
    lc("ask", "hi", env={"LCAGENT_HOME": "mine", "LCAGENT_MODEL": None})
    assert model.requests[0].body["model"] == "from-the-file"
    assert (home / "tmp/precious").exists()


def test_a_daemon_that_cannot_start_says_why(lc):
    (lc.home / "file").touch()
    said = lc("ask", "hi", env={"LCAGENT_HOME": str(lc.home / "file/lc")}, code=1).stderr
    assert ("cannot start" in said, "Not a directory" in said, said.count("\n")) == (True, True, 1)
    (lc.state / "daemon.lock").mkdir(parents=True)
    assert "daemon.lock" in lc("ask", "hi", code=1).stderr


def test_a_daemon_starts_on_a_full_disk_so_that_room_can_be_made(lc):
    session = lc("bg", "hi").stdout.strip()
    lc("daemon", "stop")
    script = f"ulimit -f 0; lc rm {session}"
    subprocess.run(["sh", "-c", script], env=lc.env, cwd=lc.cwd, check=True, capture_output=True)
    assert not list(lc.state.glob("sessions/*.jsonl"))


@pytest.mark.skipif(os.getuid() != 0, reason="only root can act as another user")
def test_another_user_is_turned_away_even_through_open_permissions(lc):
    path = Path(lc.json("daemon", "status", code=1)["socket"])
    lc("daemon", "start")
    path.chmod(0o777)
    handle = os.open(path, os.O_PATH)  # Reaches the socket without passing through its private folder.
    script = (
        "import os, socket; s = socket.socket(socket.AF_UNIX); os.seteuid(65534);"
        f"s.connect('/proc/self/fd/{handle}'); print(s.recv(9))"
    )
    said = subprocess.check_output([sys.executable, "-c", script], pass_fds=[handle], timeout=60)
    os.close(handle)
    assert said == b"b''\n"
    assert "another user" in lc("daemon", "logs").stdout


def test_stop_lets_a_run_finish_and_sigterm_leaves_it_resumable(lc, model):
    hold = threading.Event()
    model.script(Say("Finished.", hold=hold), Say("Cut", hold=threading.Event()))
    asking = lc.start("ask", "one")
    model.wait_for(1)
    stopping = lc.start("daemon", "stop")
    assert "Waiting for 1" in stopping.stderr.readline()
    hold.set()
    assert (asking.communicate()[0], asking.returncode, stopping.wait()) == ("Finished.\n", 0, 0)

    daemon = lc.start("daemon", "run")
    assert "is serving" in daemon.stderr.readline()
    asking = lc.start("ask", "-c", "two")
    model.wait_for(2)
    lc("queue", ".", "three")
    daemon.send_signal(signal.SIGTERM)
    assert (daemon.wait(), asking.wait()) == (0, 3)
    assert "lc resume" in asking.stderr.read()
    assert lc.json("ls")[0]["status"] == "interrupted"
    lc("resume")
    lc("wait", ".")
    assert prompts(model.requests[-1]) == ["one", "two", "three"]


@pytest.mark.parametrize("folder", ["short", "long" * 30])  # The long one's socket is elsewhere.
def test_a_daemon_whose_folder_was_deleted_leaves_the_next_one_alone(lc, folder):
    lc.env["LCAGENT_HOME"] = str(lc.home / folder)
    old = lc.client().call("daemon.status")["pid"]
    shutil.rmtree(lc.home / folder)
    new = lc.client().call("daemon.status")["pid"]
    eventually(lambda: not alive(old))
    assert lc.json("daemon", "status")["pid"] == new


@pytest.mark.parametrize("obeys", [True, False])
def test_stop_now_ends_a_daemon_that_does_not_answer(lc, model, monkeypatch, capsys, obeys):
    model.script(Say("Cut", hold=threading.Event()))
    lc("bg", "work")
    model.wait_for(1)
    pid = lc.json("daemon", "status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", lc.env)
        patch.setattr("lc_client.cli.daemon.PATIENCE", 0.2)
        patch.setattr("lc_client.client.HELLO_SECONDS", 0.1)
        if not obeys:  # It stays as deaf as one that is stuck in a loop.
            patch.setattr(signal, "SIGCONT", signal.SIGSTOP)
        for command in ("ls", "daemon status", "daemon stop"):
            assert main.run(command.split()) == 1
            assert "lc daemon stop --now" in capsys.readouterr().err
        assert main.run(["daemon", "stop", "--now"]) == 0
    eventually(lambda: not alive(pid))
    assert lc.json("ls")[0]["status"] == "interrupted"


def test_a_forgotten_daemon_exits(lc):
    lc("daemon", "start", env={"LCAGENT_IDLE_SECONDS": "1"})
    eventually(lambda: "nothing to do" in (lc.state / "daemon.log").read_text())
    lc("daemon", "status", code=1)


def test_after_an_upgrade_the_daemon_makes_way_when_its_work_has_ended(lc, model, tmp_path):
    installed = tmp_path / "site/lc_daemon"
    shutil.copytree(Path(lc_daemon.__file__).parent, installed)
    lc.env = {name: value for name, value in lc.env.items() if not name.startswith("COVERAGE_")}
    lc.env["PYTHONPATH"] = str(installed.parent)

    def upgrade(old, new):
        prompt = installed / "agent/prompt.py"
        prompt.write_text(prompt.read_text().replace(old, new))

    lc("ask", "first")
    upgrade("You are lc", "You are lc two")
    lc("ask", "second")
    assert model.requests[-1].system.startswith("You are lc two")

    hold = threading.Event()
    model.script(Say("Not killed.", hold=hold))
    asking = lc.start("ask", "long work")
    model.wait_for(3)
    upgrade("You are lc two", "You are lc three")
    busy = lc.json("daemon", "status")
    assert (busy["outdated"], busy["running"]) == (True, 1)
    hold.set()
    assert asking.communicate()[0] == "Not killed.\n"
    eventually(lambda: not alive(busy["pid"]))
    terminal = lc.client()
    unstored = run(terminal, "third", ephemeral=True, follow=True)["id"]
    assert model.requests[-1].system.startswith("You are lc three")

    upgrade("You are lc three", "You are lc four")
    time.sleep(1)  # Until then, a client counts as work merely because it has just come.
    holding = lc.json("daemon", "status")
    run(terminal, "fourth", session=unstored)
    assert prompts(model.requests[-1]) == ["third", "fourth"]
    terminal.close()
    eventually(lambda: not alive(holding["pid"]))
