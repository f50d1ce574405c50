"""`lc acp`, driven by the protocol's own SDK."""

import asyncio
import base64
import functools
import io
import json
import os
import signal
import sys
import threading

import acp
import pytest
from acp import schema
from PIL import Image

from tests.support.editor import editing
from tests.support.following import bash, prompts, run
from tests.support.installation import CHECKOUT
from tests.support.model_server import Fail, Say


def on_asyncio(test):
    @functools.wraps(test)
    def run_it(lc, model):
        asyncio.run(test(lc, model))

    return run_it


async def new(editor, lc, **params):
    return (await editor.agent.new_session(cwd=str(lc.cwd), **{"mcp_servers": [], **params})).session_id


def write(path):
    return Say(calls=[("write", {"path": path, "content": "new\n"})])


@on_asyncio
async def test_a_turn_streams_with_its_diffs_and_can_be_loaded_again(lc, model):
    file = lc.cwd / "my notes.txt"
    file.write_text("one\ntwo\n")
    Image.new("RGB", (4, 4)).save(picture := io.BytesIO(), "PNG")
    hold = threading.Event()
    edit = ("edit", {"path": file.name, "old_string": "two", "new_string": "2"})
    model.script(Say("Editing.", [edit, bash("echo '```'")], reasoning="Hm.", hold=hold), "Done.")
    selection = schema.TextResourceContents(uri="file:///b.py#L3:4", text="unsaved text")

    async with editing(lc) as editor:
        session = await new(editor, lc)
        turn = editor.say(
            session,
            "fix",
            schema.ResourceContentBlock(name="notes", uri=file.as_uri()),
            schema.ResourceContentBlock(name="folder", uri=lc.cwd.as_uri()),
            schema.EmbeddedResourceContentBlock(resource=selection),
            schema.ImageContentBlock(
                data=base64.b64encode(picture.getvalue()).decode(), mime_type="image/png"
            ),
        )
        await editor.until(lambda: editor.text() == "Editing.")
        hold.set()
        assert await turn == "end_turn"
        [asked] = prompts(model.requests[0])
        assert "one\ntwo" in asked
        assert '<file path="/b.py#L3:4">\nunsaved text' in asked
        assert b"data:image/png" in model.requests[0].raw
        assert (editor.text(), editor.text("agent_thought_chunk")) == ("Editing.Done.", "Hm.")
        assert not editor.of("user_message_chunk")
        assert [call.kind for call in editor.of("tool_call")] == ["edit", "execute"]
        edited, ran = (each for each in editor.of("tool_call_update") if each.status == "completed")
        diff = edited.content[0]
        assert (diff.path, diff.old_text, diff.new_text) == (str(file), "one\ntwo\n", "one\n2\n")
        assert ran.content[0].content.text.startswith("````text\n```")
        assert editor.of("usage_update")[0].size == model.window
        assert "undo" in [each.name for each in editor.of("available_commands_update")[0].available_commands]

        # It is an ordinary session, and the editor sees what a terminal does to it.
        run(lc.client(), "from a shell", session=session)
        await editor.until(lambda: editor.text().endswith("ok"))
        assert editor.text("user_message_chunk") == "from a shell"
        assert await editor.say(session, "/undo") == "end_turn"
        assert file.read_text() == "one\ntwo\n"
        assert file.name in editor.text()

    lc("daemon", "stop")
    async with editing(lc) as editor:
        assert editor.offer.agent_capabilities.load_session
        assert [each.session_id for each in (await editor.agent.list_sessions(cwd=str(lc.cwd))).sessions] == [
            session
        ]
        assert (await editor.agent.list_sessions(cwd=str(lc.home))).sessions == []
        await editor.agent.load_session(cwd=str(lc.cwd), session_id=session, mcp_servers=[])
        assert editor.text() == "Editing.Done.ok"
        assert editor.text("user_message_chunk").startswith("fix\n")
        assert diff in editor.of("tool_call_update")[0].content
        assert await editor.say(session, "more") == "end_turn"
        assert prompts(model.requests[-1])[1:] == ["from a shell", "more"]


@on_asyncio
async def test_approvals_are_answered_in_the_editor_or_anywhere_else(lc, model):
    (lc.config / "agents").mkdir()
    (lc.config / "agents/scribe.md").write_text("Help.")
    delegate = Say(calls=[("agent", {"name": "scribe", "task": "write"})])
    model.script(write("a"), write("b"), write("c"), Say(calls=[bash("touch d")]), delegate, write("e"))
    model.script("reported", write("f"), write("g"))

    async with editing(lc, "--permissions", "review") as editor:
        session = await new(editor, lc)
        turn = editor.say(session, "go")
        call, options, answer = await editor.questions.get()
        assert call.tool_call_id == editor.of("tool_call")[0].tool_call_id
        assert (call.content[1].old_text, call.content[1].new_text) == (None, "new\n")
        assert [option.kind for option in options] == ["allow_once", "reject_once"]
        answer.set_result("approve")
        (await editor.questions.get())[2].set_result("deny")

        withdrawn = (await editor.questions.get())[2]
        lc("approve", lc.json("inbox")[0]["id"])
        _, options, answer = await editor.questions.get()
        answer.set_result(next(option.option_id for option in options if option.kind == "allow_always"))

        call, _, answer = await editor.questions.get()
        assert withdrawn.cancelled()
        assert "Sub-agent scribe" in call.content[0].content.text
        answer.set_result("approve")
        (await editor.questions.get())[2].set_result(None)
        assert await turn == "cancelled"
        assert sorted(os.listdir(lc.cwd)) == ["a", "c", "d", "e"]
        assert "touch" in lc.json("rules")[0]["rule"]

        left = editor.say(session, "again")
        await editor.questions.get()
    with pytest.raises(ConnectionError):
        await left

    # The run has outlived the editor, and asks the next one.
    async with editing(lc) as editor:
        loaded = await editor.agent.load_session(cwd=str(lc.cwd), session_id=session, mcp_servers=[])
        assert loaded.modes.current_mode_id == "review"
        (await editor.questions.get())[2].set_result("approve")
        await editor.until(lambda: editor.text().endswith("ok"))
        assert editor.questions.empty()
        assert (lc.cwd / "g").exists()

        await editor.agent.set_session_mode(session_id=session, mode_id="read-only")
        await editor.until(lambda: editor.of("current_mode_update"))
        assert lc.client().call("session.info", session=session)["permissions"] == "read-only"


@on_asyncio
async def test_endings_mistakes_and_a_crash(lc, model):
    async def refused(request, text):
        with pytest.raises(acp.RequestError, match=text):
            await request

    async with editing(lc, "--max-steps", "1", "--permissions", "bypass") as editor:
        session = await new(editor, lc)
        lc("daemon", "restart")  # It takes the empty session with it.
        model.script(Say("Thinking", hold=threading.Event()))
        turn = editor.say(session, "slow")
        await editor.until(lambda: "Thinking" in editor.text())
        await editor.agent.cancel(session_id=session)
        assert await turn == "cancelled"
        assert "mode is bypass" in model.requests[0].system

        model.script(Say(calls=[("glob", {"pattern": "*"})]), Say("Half", length=True), Fail(401, "Bad key."))
        assert await editor.say(session, "steps") == "max_turn_requests"
        assert await editor.say(session, "long") == "max_tokens"
        await refused(editor.say(session, "fail"), "Bad key.")
        await refused(editor.say(session, "/hlep"), "Did you mean /help")
        await refused(editor.say(session, " "), "empty")
        await refused(
            editor.say(session, schema.AudioContentBlock(data="", mime_type="audio/wav")), "no audio"
        )
        await refused(
            editor.say(session, schema.ImageContentBlock(data="x", mime_type="image/png")), "base64"
        )
        await refused(editor.say("nothing", "hi"), "Load it first")
        await refused(editor.agent.new_session(cwd="relative", mcp_servers=[]), "absolute")
        await refused(editor.agent.load_session(cwd="/", session_id="nothing", mcp_servers=[]), "no session")
        await refused(editor.agent.load_session(cwd="/", session_id="", mcp_servers=[]), "no session")
        await refused(editor.agent.set_session_mode(session_id=session, mode_id="wild"), "The modes are")

        model.script(Say("Before", hold=threading.Event()), "After", Say("Last", hold=threading.Event()))
        turn = editor.say(session, "crash")
        await editor.until(lambda: "Before" in editor.text())
        os.kill(lc.json("daemon", "status")["pid"], signal.SIGKILL)
        await refused(turn, "daemon")
        assert await editor.say(session, "go on") == "end_turn"
        assert prompts(model.requests[-1])[-2:] == ["crash", "go on"]
        assert editor.text().endswith("After")

        turn = editor.say(session, "close")
        await editor.until(lambda: "Last" in editor.text())
        await editor.agent.close_session(session_id=session)
        assert await turn == "cancelled"


def test_lines_that_are_no_request_are_refused_one_by_one(lc):
    bad = ["[" * 100_000, '{"a":' * 200 + "1" + "}" * 200, "9" * 5000, "nonsense", '{"id": [], "result": 1}']
    cancel = {"method": "session/cancel", "params": {"sessionId": ["private"]}}
    hello = {"id": 1, "method": "initialize", "params": {"protocolVersion": 1}}
    bridge = lc("acp", input="\n".join([*bad, json.dumps(cancel), json.dumps(hello)]))
    *refusals, welcome = map(json.loads, bridge.stdout.splitlines())
    assert [each["error"]["code"] for each in refusals] == [-32700] * 4 + [-32600]
    assert welcome["result"]["agentInfo"]["name"] == "lc"
    assert (bridge.stderr.count("\n"), "private" in bridge.stderr) == (1, False)


@on_asyncio
async def test_the_editors_mcp_servers_are_offered_and_their_keys_are_not_stored(lc, model):
    key = schema.EnvVariable(name="SERVER_KEY", value="hunter2-0123456789")
    arguments = [str(CHECKOUT / "tests/support/mcp_server.py")]
    server = schema.McpServerStdio(name="own", command=sys.executable, args=arguments, env=[key])
    model.script(Say(calls=[("mcp__own__whoami", {}), bash("env")]))
    async with editing(lc, "--permissions", "bypass") as editor:
        assert await editor.say(await new(editor, lc, mcp_servers=[server]), "go") == "end_turn"
        assert str(lc.cwd) in model.requests[-1].results[0]
        await editor.say(await new(editor, lc), "go")
        assert "mcp__own__whoami" not in model.requests[-1].tools
    stored = [path.read_bytes() for path in lc.home.rglob("*") if path.is_file()]
    assert not any(key.value.encode() in content for content in stored)
