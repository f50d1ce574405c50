import io
import threading

from PIL import Image

from tests.support.following import prompts
from tests.support.model_server import Say
from tests.support.terminal import (
    ALT_ENTER,
    ALT_UP,
    BACKSPACE,
    DOWN,
    ENTER,
    ESCAPE,
    PASTE,
    PASTE_END,
    TAB,
    UP,
    ctrl,
)


def program(lc, name, script):
    (folder := lc.home / "bin").mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{lc.env['PATH']}"}


def send(screen, model, *keys):
    """Type `keys`, and return what the model is asked once its answer is on the screen."""
    count = len(model.requests) + 1
    model.script(f"Answer {count}.")
    screen.type(*keys)
    screen.see(f"Answer {count}.")
    screen.lose("Enter stops")
    return prompts(model.wait_for(count))[-1]


def test_lines_pastes_history_and_the_editor(lc, model, terminal):
    screen = terminal(env=program(lc, "edit", 'echo " edited" >> "$1"') | {"EDITOR": "edit"})
    assert (
        send(screen, model, "one", ctrl("j"), "two", ALT_ENTER, "3\\", ENTER, "4", ENTER) == "one\ntwo\n3\n4"
    )

    screen.type(PASTE, "a\r")
    screen.type("b\x1b[31m\r", PASTE_END)
    screen.until(lambda: screen.draft == "a\n  b")
    assert send(screen, model, ENTER) == "a\nb"
    assert send(screen, model, "caf", b"\xe9", " 漢字", ENTER) == "caf\ufffd 漢字"

    screen.type("draft", ctrl("g"))
    screen.until(lambda: screen.draft == "draft edited")
    screen.type(ctrl("c"))
    screen.until(lambda: screen.draft == "" and b"Press" in screen.raw)
    screen.type(ctrl("d"))
    assert screen.exit_code() == 0 and screen.restored()

    again = terminal()
    again.type(UP)
    again.until(lambda: again.draft == "draft edited")
    again.type(ctrl("r"), "two")
    again.see("search: two")
    again.type(ENTER)
    again.lose("search:")
    assert send(again, model, ENTER) == "one\ntwo\n3\n4"


def test_long_pastes_are_folded_and_sent_whole(lc, model, terminal):
    screen = terminal(env=program(lc, "edit", 'sed -i s/log/LOG/ "$1"') | {"EDITOR": "edit"})
    screen.type("see ", PASTE, "x" * 10_000_000, PASTE_END, "!")
    screen.until(lambda: screen.draft == "see [1 line, 10,000,000 characters]!")
    screen.type(BACKSPACE, BACKSPACE, PASTE, "a log\r" * 5000, PASTE_END, "why?")
    screen.until(lambda: screen.draft == "see [5,000 lines, 30,000 characters]why?")
    assert send(screen, model, ENTER) == "see " + "a log\n" * 5000 + "why?"

    screen.type(UP, ctrl("g"))
    screen.until(lambda: "a LOG" in screen.text)
    assert send(screen, model, "?", ENTER) == "see " + "a LOG\n" * 5000 + "why??"
    assert send(screen, model, "unmarked " * 3000, "paste", ENTER) == "unmarked " * 3000 + "paste"
    send(screen, model, PASTE, "y" * 5000, PASTE_END, ENTER)
    assert send(terminal(), model, UP, ENTER) == "y" * 5000


def test_completion_pickers_and_shell_commands(lc, model, terminal):
    (lc.cwd / "src").mkdir()
    (lc.cwd / "src/my parser.py").write_text("MARKER = 1\n")
    screen = terminal()
    screen.type("/ste")
    screen.see("/steer TEXT", "after its current batch")
    screen.type(TAB)
    screen.until(lambda: screen.draft == "/steer TEXT")

    (skill := lc.config / "skills/release").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: release\ndescription: Cut a version\n---\nTag it.")
    screen.until(lambda: lc.json("skills"))
    screen.type(ctrl("u"), "/rele")
    screen.see("Cut a version")
    assert "Tag it." in send(screen, model, ENTER)
    assert screen.text.count("› /release") == 1

    screen.type("explain @pars")
    screen.see("❯ src/my parser.py")
    assert "MARKER = 1" in send(screen, model, TAB, ENTER)

    screen.type("/model scr")
    screen.see("❯ scripted")
    screen.type(ctrl("u"))
    screen.enter("/thinking")
    screen.see("❯ default")
    screen.type(ESCAPE)
    screen.lose("❯")
    screen.enter("/permissions")
    screen.see("❯ auto")
    screen.type("ask", DOWN, UP, ENTER)
    screen.until(lambda: "review" in screen.status)

    screen.enter("!echo from-$((6 * 7)); exit 3")
    screen.see("│ from-42", "exit code 3")
    send(screen, model, "and?", ENTER)
    assert any("from-42" in text for text in model.requests[-1].user_texts)

    screen.enter("!echo up-$((6 * 7)); sleep 600")
    screen.see("│ up-42")
    screen.type(ENTER)
    screen.see("✗ ! echo up", "│ up-42", "Stopped")

    screen.enter("/nonsense")
    screen.see("There is no command /nonsense")
    screen.enter("/clear")
    screen.see("Did you mean /reset?")
    screen.enter("!")
    screen.see("Use: !COMMAND")
    screen.enter("/help")
    screen.see("/permissions", "Run a shell command", "Ctrl+G")
    screen.enter("exit")
    assert screen.exit_code() == 0


def test_attachments_are_staged_and_can_be_removed(lc, model, terminal):
    Image.new("RGB", (4, 4)).save(picture := io.BytesIO(), "PNG")
    (lc.home / "shot.png").write_bytes(picture.getvalue())
    for name in ("kept", "regretted", "given"):
        (lc.cwd / f"{name}.txt").write_text(f"{name} content")
    screen = terminal("-f", "given.txt", env=program(lc, "wl-paste", "cat ~/shot.png"))
    screen.type(PASTE, f"'{lc.cwd}/kept.txt' {lc.cwd}/regretted.txt", PASTE_END)
    screen.see("[given.txt] [kept.txt] [regretted.txt]")
    screen.type(BACKSPACE, ctrl("v"))
    screen.see("[kept.txt] [clipboard.png]")
    screen.enter("/attach")
    screen.see("❯ given.txt")
    screen.type(ENTER)
    screen.lose("given.txt")
    asked = send(screen, model, "look", ENTER)
    assert "kept content" in asked and "regretted" not in asked and "given" not in asked
    assert b"data:image/png" in model.requests[-1].raw and "Backspace removes" not in screen.text

    screen.enter("/attach 'kept.txt'")
    screen.see("[kept.txt]")
    (lc.cwd / "kept.txt").unlink()
    screen.enter("a message that fails")
    screen.see("Cannot attach kept.txt")
    screen.until(lambda: screen.draft == "a message that fails")

    model.script(Say("Busy", hold=(hold := threading.Event())))
    screen.type(ctrl("u"), BACKSPACE, "go", ENTER)
    screen.see("Busy")
    files = [{"path": bytes(lc.cwd / "given.txt")}, {"name": "shot.png", "data": picture.getvalue()}]
    queued = {"text": "next", "piped": "piped content", "attachments": files, "delivery": "queue"}
    lc.client().call("session.send", session=".", **queued)
    screen.see("follow-up: next")
    screen.type(ALT_UP)
    screen.see("[given.txt] [shot.png] [stdin]")
    screen.enter(" time")
    screen.see("follow-up: next time")
    hold.set()
    asked = prompts(request := model.wait_for(3))[-1]
    assert asked.startswith("next time") and "given content" in asked and "piped content" in asked
    assert request.raw.count(b"data:image/png") == 2


def test_a_first_run_and_moving_between_branches_and_sessions(lc, model, terminal):
    lc.git("init", "-q")
    (commands := lc.cwd / ".lc/commands").mkdir(parents=True)
    (commands / "greet.md").write_text("Say hello")
    screen = terminal(env={"LCAGENT_MODEL": ""}, ready="[y/N]")
    screen.enter("y")
    screen.see("/help")
    screen.enter("/greet")
    screen.see("Which one?")
    assert "Say hello" in send(screen, model, "1", ENTER)
    send(screen, model, "second", ENTER)

    screen.enter("/clone")
    screen.see("Answer 2.", times=2)
    screen.enter("/tree")
    screen.see("❯ 2. second")
    screen.type(UP, ENTER)
    screen.see("Now at 1.")
    send(screen, model, "instead", ENTER)
    assert "second" not in prompts(model.requests[-1])

    assert "an earlier point" not in screen.text

    screen.enter("/sessions")
    screen.see("❯")
    screen.type(DOWN, ENTER)
    screen.see("Answer 2.", times=3)
    send(screen, model, "back", ENTER)
    assert prompts(model.requests[-1])[-2:] == ["second", "back"]
    screen.enter("/models")
    screen.see("❯ scripted")
    screen.type(ENTER)
    screen.see("The model is scripted")


def test_a_first_run_with_flags_asks_that_endpoint_with_that_key(lc, model, terminal):
    unset = dict.fromkeys(("LCAGENT_MODEL", "OPENAI_API_KEY"), "")
    screen = terminal("--base-url", model.url, "--api-key", "sk-of-the-flag", env=unset)
    screen.enter("hello")
    screen.see("1  scripted", "Which one?")
    assert send(screen, model, "1", ENTER) == "hello"
    assert model.requests[-1].headers["authorization"] == "Bearer sk-of-the-flag"


def test_suspending_and_clearing(lc, model, terminal):
    shell = terminal("--norc", program="bash", ready="", env={"PS1": "shell> "})
    shell.enter("lc")
    shell.see("/help")
    shell.type("a draft", ctrl("z"))
    shell.see("Stopped")
    shell.enter("fg")
    shell.until(lambda: shell.draft == "a draft")
    shell.type(ctrl("l"))
    shell.until(lambda: "shell>" not in shell.text and shell.draft == "a draft")
    shell.type(ctrl("u"), ctrl("d"))
    shell.see("shell>")
    shell.hang_up()
