"""Tasks that are left alone: worktrees, checks, chains, slots and word of how they went."""

import json
import os
import shutil
import signal
import sys
import threading
from urllib.parse import urlsplit

from tests.support.following import bash, prompts, run, until
from tests.support.model_server import Say
from tests.support.needs import stand_in
from tests.support.tasks import LINES, obey, start_repository, task, untouchable
from tests.support.user import eventually


def test_five_tasks_outlive_a_crash_and_four_of_them_merge(lc, model):
    start_repository(lc)
    (lc.cwd / "shared.txt").write_text("stashed\n")
    lc.git("stash", "-q")
    (lc.cwd / "staged.txt").write_text("staged\n")
    lc.git("add", "staged.txt")
    (lc.cwd / "shared.txt").write_text(LINES + "uncommitted\n")
    before, crashed = untouchable(lc), threading.Event()

    def respond(request):
        reply = obey(request)
        return Say(reply, hold=crashed) if isinstance(reply, str) else reply

    model.respond = respond
    for name, *arguments in (
        ("top", "--worktree", "sed -i.old 's/^line 1$/top/' shared.txt; rm *.old"),
        ("first", "--worktree", "--until", "test -s new/a.txt", "mkdir new; cp staged.txt new/a.txt"),
        ("second", "--after", "first", "--until", "grep second new/a.txt", "echo second >> new/a.txt"),
        ("bottom", "--worktree", "sed -i.old 's/^uncommitted$/bottom/' shared.txt; rm *.old"),
        ("hopeless", "--worktree", "--until", "echo never; false", "touch hopeless.txt"),
    ):
        lc("bg", "--name", name, *arguments)
    model.wait_for(8)
    rows = {row["name"]: row for row in lc.json("ls")}
    assert (rows["second"]["status"], rows["second"]["activity"]) == (
        "waiting",
        "waiting for first to finish",
    )
    os.kill(lc.json("daemon", "status")["pid"], signal.SIGKILL)
    crashed.set()

    assert {row["status"] for row in lc.json("ls")} == {"interrupted"}
    assert len(lc("resume", "--all").stdout.split()) == 5
    lc("wait", "top", "first", "second", "bottom")
    assert "still fails, with exit code 1, after round 5" in lc("wait", "hopeless", code=1).stderr
    heard = {prompts(request)[0]: "".join(request.user_texts) for request in model.requests}
    assert heard["touch hopeless.txt"].count("\nnever\n") == 4
    assert "Ran: mkdir new" in heard["echo second >> new/a.txt"]
    assert untouchable(lc) == before
    assert (lc.cwd / "shared.txt").read_text() == LINES + "uncommitted\n"
    assert lc("ls").stdout.count("done, unseen, unmerged") == 4
    assert "+second\n" in lc("diff", "second").stdout

    lc("merge", "top", "first", "second", "bottom")
    assert "did not finish well" in lc("merge", "hopeless", code=1).stderr
    assert (lc.cwd / "shared.txt").read_text() == LINES.replace("line 1\n", "top\n") + "bottom\n"
    assert (lc.cwd / "new/a.txt").read_text() == "staged\nsecond\n"
    assert not (lc.cwd / "hopeless.txt").exists()
    assert untouchable(lc) == before

    assert "hopeless.txt" in lc("rm", "hopeless", code=2).stderr
    lc("rm", "--force", "hopeless")
    assert lc.git("branch", "--list", "lc/*") == "" and len(lc.git("worktree", "list").splitlines()) == 1
    assert not os.listdir(lc.state / "worktrees")


def test_a_conflict_changes_nothing_and_a_merge_can_be_undone(lc, model):
    model.respond, client = obey, lc.client()
    assert "needs a git repository" in lc("bg", "--worktree", "true", code=2).stderr
    assert client.call("session.list")["sessions"] == []
    start_repository(lc)
    done = task(client, "echo task > shared.txt; echo new > new.txt", name="fix")
    (lc.cwd / "shared.txt").write_text("mine\n")
    assert "  shared.txt" in lc("merge", "fix", code=1).stderr
    assert (lc.cwd / "shared.txt").read_text() == "mine\n" and not (lc.cwd / "new.txt").exists()

    (lc.cwd / "shared.txt").write_text(LINES)
    assert client.call("session.merge", session=".", dry_run=True)["files"] == ["new.txt", "shared.txt"]
    assert not (lc.cwd / "new.txt").exists()
    assert client.call("session.merge", session=".")["done"]
    assert (lc.cwd / "shared.txt").read_text() == "task\n" and not os.path.exists(done["worktree"])
    assert "nothing to merge" in client.call("session.merge", session=".")["text"]
    assert len(client.call("session.diff", session=".")["files"]) == 2
    client.call("session.undo", session=".")
    assert (lc.cwd / "shared.txt").read_text() == LINES and not (lc.cwd / "new.txt").exists()

    task(client, "echo task > shared.txt", session=".")
    (lc.cwd / "shared.txt").write_text("mine\n")
    assert "Yours to settle" in client.call("session.send", session=".", text="/merge markers")["output"]
    assert (lc.cwd / "shared.txt").read_text() == "<<<<<<< checkout\nmine\n=======\ntask\n>>>>>>> task\n"

    shutil.rmtree(task(client, "touch lost", session=".")["worktree"])
    assert "has been deleted" in lc("merge", ".", code=1).stderr


def test_an_unchanged_worktree_goes_and_its_session_goes_on(lc, model):
    model.respond = obey
    start_repository(lc)
    (lc.cwd / "sub").mkdir()
    client = lc.client(cwd=lc.cwd / "sub")
    info = task(client, "mkdir __pycache__; touch __pycache__/a.pyc; git status --short --branch")
    assert f"## lc/{info['id']}" in model.requests[-1].results[-1]
    assert info["worktree"] is None and lc.git("branch", "--list", "lc/*") == ""

    (lc.cwd / "later.txt").write_text("later\n")
    lc("ask", "-c", "cp ../later.txt copy.txt", cwd=lc.cwd / "sub")
    assert not (lc.cwd / "sub/copy.txt").exists()
    lc("daemon", "stop")
    client = lc.client(cwd=lc.cwd / "sub")
    assert client.call("session.undo", session=".")["files"] == [
        {"path": "sub/copy.txt", "action": "removed"}
    ]
    client.call("session.redo", session=".")

    fork = client.call("session.send", session=".", text="/clone")["switch"]
    task(client, "echo fork >> copy.txt; echo notes > notes.log", session=fork)
    said = client.call("session.merge", session=fork)["text"]
    assert (lc.cwd / "sub/copy.txt").read_text() == "later\nfork\n"
    assert "which it built on, is merged with it" in said and "git ignores them" in said
    assert [path.read_text() for path in lc.state.glob("sessions/*/ignored-*/sub/notes.log")] == ["notes\n"]
    assert not os.listdir(lc.state / "worktrees")


def test_set_up_runs_in_the_sandbox_and_is_not_the_tasks_work(lc, model):
    model.respond, client = obey, lc.client()
    start_repository(lc)
    (lc.cwd / "local.log").write_text("copied\n")
    settings = lc.config / "config.toml"
    settings.write_text('[worktree]\ncopy = ["*.log"]\nsetup = "echo broken; exit 7"\n')
    failed = task(client, "cat local.log made.lock > seen.txt")
    assert "set-up failed with exit code 7" in failed["last_run"]["error"]["message"] and not model.requests

    settings.write_text(
        f'[worktree]\ncopy = ["*.log"]\nsetup = "touch {lc.cwd}/out; echo made > made.lock"\n'
    )
    client.call("session.resume", session=".")
    client.call("session.wait", session=".")
    assert client.call("session.merge", session=".")["files"] == ["seen.txt"]
    assert (lc.cwd / "seen.txt").read_text() == "copied\nmade\n" and not (lc.cwd / "out").exists()


def test_a_set_up_that_runs_an_earlier_tasks_code_asks_for_the_network(lc, model):
    model.respond, client = obey, lc.client()
    port = urlsplit(model.url).port
    (lc.cwd / "set-up.sh").write_text(f"echo >/dev/tcp/127.0.0.1/{port}")
    start_repository(lc)
    (lc.config / "config.toml").write_text('[worktree]\nsetup = "bash set-up.sh"\n')
    assert task(client, "echo >> set-up.sh", name="first")["outcome"] == "done"
    client.call("session.send", text="true", options={"after": "first"}, follow=True)
    approval = until(client, "approval")[-1]
    assert (approval["subject"], approval["reason"]) == ("bash set-up.sh", "It wants the network.")
    client.call("approval.answer", id=approval["id"], answer="approve")
    assert until(client, "run_end")[-1]["outcome"] == "done"


def test_a_check_tests_the_worktree_and_what_the_model_wrote_is_kept(lc, model):
    (lc.cwd / "check.sh").write_text("exit 0")
    start_repository(lc)
    (lc.cwd / ".gitignore").write_text("build\n")
    (lc.cwd / "sub").mkdir()
    (lc.config / "config.toml").write_text("[tasks]\nuntil_rounds = 1\n")
    client = lc.client(cwd=lc.cwd / "sub")
    model.script(Say(calls=[bash("echo exit 4 > ../check.sh")]))
    info = run(client, "go", setup={"worktree": True}, options={"until": f"sh {lc.cwd}/check.sh"})
    assert "with exit code 4" in info["last_run"]["error"]["message"]

    model.script(Say(calls=[("write", {"path": "build/plan.md", "content": "An hour's work."})]))
    assert task(client, "go")["worktree"]
    assert "sub/build/plan.md" in client.call("session.merge", session=".")["text"]


def test_a_check_sends_the_model_back_to_work_and_holds_for_follow_ups(lc, model):
    model.script("Done, I think.", Say(calls=[bash("touch fixed")]), "Now it is.")
    check = f"touch {lc.home}/escaped; ls fixed"
    asked = lc("ask", "--until", check, "fix it")
    assert asked.stdout == "Now it is.\n" and "The check passed" in asked.stderr
    assert "No such file" in model.requests[1].user_texts[-1] and not (lc.home / "escaped").exists()
    assert "could not be run" in lc("ask", "--permissions", "review", "--until", "make", "go", code=1).stderr
    assert "checked nothing" in lc("ask", "--until", "false", "/help", code=2).stderr
    assert "needs a command" in lc("ask", "--until", " ", "go", code=2).stderr

    (lc.config / "config.toml").write_text("[tasks]\nuntil_rounds = 1\n")
    hold, client = threading.Event(), lc.client()
    model.script(Say("Fine.", hold=hold), Say(calls=[bash("rm fixed")]), "Broken.")
    session = client.call("session.send", text="one", options={"until": "ls fixed"})["session"]
    client.call("session.send", session=session, text="two", delivery="queue")
    hold.set()
    assert client.call("session.wait", session=session)["last_run"]["error"]["kind"] == "task"


def test_tasks_wait_their_turn_and_a_failure_stops_its_chain(lc, model):
    (lc.config / "config.toml").write_text("[tasks]\nmax_running = 1\nuntil_rounds = 1\n")
    hold, client = threading.Event(), lc.client()
    model.script(Say("Held.", hold=hold))

    def send(name, **options):
        client.call("session.send", text=name, setup={"name": name}, options={"background": True, **options})

    send("a", until="ls passes")
    model.wait_for(1)
    for name in ("b", "c", "d"):
        send(name)
    send("next", after="a")
    send("last", after="next")
    assert "There is no session" in lc("bg", "--after", "typo", "x", code=2).stderr
    assert "for its turn" in client.call("session.info", session="b")["activity"]
    client.call("session.stop", session="c")
    lc("ask", "beside")
    hold.set()
    assert "Not started: next did not finish well (failed)" in lc("wait", "d", "last", code=1).stderr
    assert [prompts(request)[0] for request in model.requests] == ["a", "beside", "b", "d"]

    assert (
        "Not started"
        in run(client, "hurry", session="next", delivery="steer")["last_run"]["error"]["message"]
    )
    client.call("session.resume", session="a")  # It fails again, and is now newer than those that follow it.
    client.call("session.wait", session="a")
    (lc.cwd / "passes").touch()
    lc("resume", "--all")
    lc("wait", "last")
    assert [prompts(request)[0] for request in model.requests[-3:]] == ["a", "next", "last"]

    client.call("session.send", session="b", text="again", options={"after": "b"})
    assert "wait for each other" in client.call("session.wait", session="b")["last_run"]["error"]["message"]


def test_a_sub_agent_works_in_its_parents_worktree_and_slot(lc, model):
    (lc.config / "config.toml").write_text("[tasks]\nmax_running = 1\n")
    start_repository(lc)
    client = lc.client()
    model.script(Say(calls=[("agent", {"name": "explore", "task": "where are you?"})]))
    model.script("There.", "Done.")
    session = task(client, "ask around")["id"]
    assert f"worktrees/{session}" in model.requests[1].system
    assert [result["session"] for result in client.call("session.results")["results"]] == [session]
    assert [(row["project"], row["requests"]) for row in lc.json("usage")] == [(str(lc.cwd), 3)]


def test_only_unwatched_runs_notify_and_their_text_stays_data(lc, model, tmp_path):
    log, client = tmp_path / "notified", lc.client()
    stand_in(tmp_path / "bin/tell", f'echo "$LCAGENT_EVENT|$OPENAI_API_KEY|$1|$2|$3" >> {log}')
    (lc.config / "config.toml").write_text(
        f"[tasks]\nnotify = {json.dumps([f'{tmp_path}/bin/tell', '-x'])}\n"
    )

    def lines(count):
        return eventually(
            lambda: log.exists() and len(found := log.read_text().splitlines()) >= count and found
        )

    lc("ask", "watched")
    model.script(Say(calls=[bash("true", access="full")]), "$(touch pwned) `touch pwned`\x1b[2J")
    lc("bg", "--name", "job", "--until", "true", "do it")
    assert lines(1)[0].startswith("approval||-x|lc: job needs approval|")
    (approval,) = lc.json("inbox")
    client.call("approval.answer", id=approval["id"], answer="approve")
    assert lines(2)[1:] == ['done||-x|lc: job is done|"do it": $(touch pwned) `touch pwned`']

    lc("daemon", "stop")
    assert [row["name"] for row in lc.json("ls") if row["unseen"]] == ["job"]
    assert lc.json("inbox") == []
    shown = lc("inbox").stdout
    assert "[done] do it\n  $(touch pwned)" in shown and "Passed: true" in shown
    lc("show", "job")
    assert lc.json("inbox", "--results") == []

    if sys.platform == "linux":
        (lc.config / "config.toml").unlink()
        stand_in(tmp_path / "bin/notify-send", f'echo "$@" >> {log}')
        model.script("<b>bold</b>")
        desktop = lc.client(env={"DISPLAY": ":none", "PATH": f"{tmp_path}/bin:{lc.env['PATH']}"})
        task(desktop, "-u", name="desk", worktree=False)
        assert lines(3)[2] == '--app-name=lc -- lc: desk is done "-u": &lt;b&gt;bold&lt;/b&gt;'
        lc("rm", "desk")

    stand_in(lc.cwd / "tell", f"echo planted >> {log}")
    (lc.cwd / "sh").symlink_to("/bin/sh")
    for command in (["~/../project/tell"], ["sh", "-c", f". {lc.cwd}/tell"], [f"{lc.cwd}/sh", "-c", ":"]):
        (client := lc.client()).call("config.set", key="tasks.notify", value=command)
        session = task(client, "again", worktree=False)["id"]
        assert len(client.call("session.results", clear=True)["results"]) == 1
        assert client.call("session.results")["results"] == []
        client.call("session.subscribe", session=session)
        assert "a model could change it" in until(client, "notice")[-1]["text"] and "planted" not in lines(2)
