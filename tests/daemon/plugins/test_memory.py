import pytest

from lc_client import RemoteError
from lc_daemon.plugins.memory import Memory, ranked
from tests.support.following import entries, run


def say(client, text):
    return client.call("session.send", text=text)["output"]


def test_memories_reach_later_sessions_of_their_project(lc, model):
    client = lc.client()
    first = run(client, "hello")["id"]
    assert "remember" not in model.requests[0].raw.decode()
    assert not [entry for entry in entries(client, first, "data") if entry["key"] in ("memory", "goal")]

    assert say(client, "/remember Deploy with\nmake ship") == "Remembered as 1, for this project."
    assert say(client, "/remember Deploy with make ship") == "That is memory 1 already."
    say(client, "/remember --global Write Zoë, not Zoe")
    run(client, "again", session=first)
    assert model.requests[1].system == model.requests[0].system
    assert "1. Deploy with make ship" in model.requests[1].user_texts[-1]

    lc("daemon", "stop")
    client = lc.client()
    second = run(client, "hello")["id"]
    assert (
        model.requests[2].raw.decode().count("make ship") == model.requests[2].system.count("make ship") == 1
    )
    (lc.home / "other").mkdir()
    assert say(lc.client(cwd=lc.home / "other"), "/memories") == "2. Write Zoë, not Zoe (global)"
    lc.git("init", "-q")
    lc.git("commit", "-qm", "start", "--allow-empty")
    lc.git("worktree", "add", "-q", lc.home / "tree")
    assert say(lc.client(cwd=lc.home / "tree"), "/memories deploying") == "1. Deploy with make ship"

    for wrong in ("/forget", "/forget 9", "/forget e", "/remember", f"/remember {'x' * 1001}"):
        with pytest.raises(RemoteError, match=r"/memories|/remember"):
            say(client, wrong)
    assert say(client, "/forget SHIP") == "Forgot: Deploy with make ship"
    run(client, "again", session=second)
    assert "withdrawn memory 1" in model.requests[3].user_texts[-1]

    store = lc.state / "plugins/memory/memories.json"
    store.write_text("{ damaged")
    with pytest.raises(RemoteError, match="cannot be read"):
        say(client, "/remember more")
    assert (store.read_text(), run(client, "hello")["last_run"]["outcome"]) == ("{ damaged", "done")


def test_with_relevance_a_memory_comes_once_a_prompt_touches_on_it(lc, model):
    (lc.config / "config.toml").write_text("[memory]\nrelevance = true\n")
    client = lc.client()
    say(client, "/remember Migrations are made with alembic")
    say(client, "/remember The logo is green")
    session = run(client, "hello")["id"]
    run(client, "add a migration", session=session)
    run(client, "and another migration", session=session)
    bodies = [request.raw.decode() for request in model.requests]
    assert [(body.count("alembic"), "green" in body) for body in bodies] == [
        (0, False),
        (1, False),
        (1, False),
    ]


def test_rare_words_rank_first():
    texts = ["run the tests", "tests need postgres", "tests are slow", "the logo", "数据库用 SQLite"]
    notes = [Memory(*each) for each in enumerate(texts)]
    assert [note.id for note in ranked(notes, "Why is the Postgres test failing?")] == [1, 2, 0]
    assert [note.id for note in ranked(notes, "修复数据库")] == [4]
    assert ranked([note := Memory(1, "Le café")], "CAFE") == ranked([note], "cafe\u0301") == [note]
