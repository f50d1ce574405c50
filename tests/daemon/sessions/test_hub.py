import gc
import json
import os
import weakref
from contextlib import suppress
from types import ModuleType

import pytest
import trio
import trio.testing

from lc_daemon.agent.pictures import store_pictures
from lc_daemon.caller import Caller
from lc_daemon.errors import LcError
from lc_daemon.messages import Picture
from lc_daemon.plugin_api import Environment, hook
from lc_daemon.registry import Registry
from lc_daemon.sessions.hub import Hub
from lc_daemon.sessions.idle import IDLE_SECONDS, MAX_IDLE_BYTES, PAUSE_SECONDS
from lc_daemon.sessions.log_reader import read_log


@pytest.fixture
async def hub(tmp_path, mock_clock, nursery):
    hub = Hub(tmp_path, Registry([], []), nursery)
    await hub.index.reconcile()
    yield hub
    hub.index.close()


def caller(hub, name):
    return Caller(hub.state, {"HOME": str(hub.state), "NAME": name})


async def used(hub, text="", image=b""):
    """A session as a run leaves it."""
    session = await hub.create(caller(hub, "owner"))
    session.log.store()
    images = store_pictures(session.scope.folder, [Picture("image/png", image)])
    prompt = {"input": 0, "delivery": "prompt", "origin": "", "text": text, "images": images}
    session.record({"type": "user", **prompt})
    session.has_caller = True
    session.announce()
    return session


async def after(seconds, hub, clock):
    clock.jump(seconds)
    hub.release_idle()
    await trio.testing.wait_all_tasks_blocked()
    return set(hub.live)


async def test_large_sessions_leave_memory_after_a_pause_unless_they_are_at_work(hub, mock_clock):
    small, working = await used(hub), await used(hub, "x" * MAX_IDLE_BYTES)
    working.spawn(trio.sleep_forever)
    large = [
        weakref.ref(await used(hub, "x" * MAX_IDLE_BYTES)),
        weakref.ref(await used(hub, image=bytes(MAX_IDLE_BYTES))),
    ]
    assert len(await after(PAUSE_SECONDS - 1, hub, mock_clock)) == 4
    assert await after(2, hub, mock_clock) == {small.id, working.id}
    gc.collect()
    assert [session() for session in large] == [None, None]


@pytest.mark.parametrize(("seconds", "name"), [(IDLE_SECONDS / 2, "owner"), (IDLE_SECONDS, "other")])
async def test_a_session_that_left_memory_keeps_its_environment_for_its_time(hub, mock_clock, seconds, name):
    id = (await used(hub, "x" * MAX_IDLE_BYTES)).id
    assert not await after(PAUSE_SECONDS + 1, hub, mock_clock)
    await after(seconds, hub, mock_clock)
    session = await hub.find(id, caller(hub, "other"))
    assert (session.scope.caller.env["NAME"], session.has_caller) == (name, name == "owner")


async def test_two_requests_at_once_both_wait_for_a_plugins_environment(tmp_path, nursery):
    made, used = [], []

    async def none():
        await trio.testing.wait_all_tasks_blocked()

    async def container():
        made.append(files := object())
        await trio.testing.wait_all_tasks_blocked()
        return Environment(files=files)

    plugins = [ModuleType("none"), ModuleType("container")]
    plugins[0].lc_environment, plugins[1].lc_environment = hook(none), hook(container)
    hub = Hub(tmp_path, Registry(plugins, []), nursery)
    session = await hub.create(caller(hub, "owner"))

    async def request():
        await session.refresh()
        used.append(session.bench.files)

    async with trio.open_nursery() as both:
        both.start_soon(request)
        both.start_soon(request)
    hub.index.close()
    assert len(made) == 1
    assert used == made * 2


@pytest.mark.parametrize(("new", "renamed"), [("SECRET", True), ("-", False), ("a longer text", False)])
async def test_a_log_that_was_edited_behind_the_daemons_back_is_read_again(hub, new, renamed):
    session = await used(hub, "secret")
    text = (path := session.log.path).read_text().replace("secret", new)
    if renamed:
        path.unlink()
    path.write_text(text)
    with session.used(), pytest.raises(LcError, match="changed outside lc"):
        await session.runner.accept({"type": "input", "text": "lost", "delivery": "prompt", "origin": ""})
    (await hub.find(session.id, caller(hub, "owner"))).record({"type": "note", "text": "more"})
    assert [entry["text"] for entry in read_log(path, hub.state).entries] == [new, "more"]

    path.unlink()
    with pytest.raises(LcError, match="has been deleted"):
        await hub.find(session.id, caller(hub, "owner"))


async def test_strays_among_the_logs_cost_neither_the_list_nor_the_search(hub):
    session = await used(hub, "needle")
    folder = session.log.path.parent
    (folder / "folder.jsonl").mkdir()
    (folder / "link.jsonl").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.jsonl")
    with suppress(OSError):  # macOS has no such names.
        (folder / "caf\udce9.jsonl").touch()
    far = {"seq": 1, "parent": 0, "time": 10**19, "type": "run_end", "outcome": "done", "error": None}
    (folder / "far.jsonl").write_text(json.dumps(far))
    await hub.index.reconcile()
    assert [row["id"] for row in await hub.rows(None)] == [session.id]
    assert [found.session for found in await hub.search.find("needle", 5)] == [session.id]
