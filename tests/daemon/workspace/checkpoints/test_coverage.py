"""What snapshots hold, what they leave out, and how long they are kept."""

import os
import shutil
from types import SimpleNamespace

import pytest
import trio

from lc_daemon.errors import LcError, ToolError
from lc_daemon.settings.schema import Snapshots
from lc_daemon.workspace.checkpoints import frames, saver, store, tracker, trackers


async def test_ignored_files_are_held_as_far_as_they_are_small(checkout, monkeypatch):
    monkeypatch.setattr(saver, "MAX_IGNORED_FILES", 2)
    checkout.user(
        "git init -q; printf '.env\\nbig\\ndata/\\nbuild/\\ndist/\\n' > .gitignore\n"
        "echo local > .git/info/exclude\n"
        "mkdir data local build dist node_modules src src/__pycache__; head -c 2000 /dev/zero > big\n"
        "for f in .env data/{1,2,3} local/db build/out dist/kept node_modules/m src/{a,__pycache__/a}\n"
        "do echo $f > $f; done; git add -f dist/kept"
    )
    session = checkout.session(max_file_mb=0.001)

    async def unheld(*names):
        path = await session.checkpoints.first_unheld([checkout / name for name in names])
        return path and os.path.relpath(path, checkout.root)

    assert await unheld(".env", "local", "build", "node_modules/m", "src", "absent") is None
    assert [await unheld(name) for name in ("big", ".git", ".git/HEAD")] == ["big", ".git", ".git/HEAD"]
    assert await session.checkpoints.first_unheld([checkout.home]) == checkout.home
    unsaved = await unheld("data")

    await session.run("rm -r .env big data local build dist node_modules src")
    result = await session.undo()
    assert result["lost"] == ["big", "build", unsaved, "node_modules"]
    assert "put back as they were:\n  big\n" in result["text"]
    back = {name for name, (_, content) in checkout.tree().items() if content == f"{name}\n".encode()}
    assert back == {".env", "data/1", "data/2", "data/3", "local/db", "dist/kept", "src/a"} - {unsaved}


async def test_caches_that_a_run_made_go_with_it_unmentioned(checkout):
    session = checkout.session()
    await session.run("mkdir -p pkg/__pycache__ .pytest_cache; touch pkg/a.py pkg/__pycache__/a.pyc")
    assert (await session.diff())["remarks"] == []
    assert "cache" not in (await session.undo())["text"] and checkout.tree() == {}
    await session.redo()
    assert set(checkout.tree()) == {"pkg", "pkg/a.py"}


async def test_a_file_tool_saves_first_whatever_and_wherever_the_file_is(checkout):
    checkout.user(
        "mkdir node_modules; head -c 3000000 /dev/urandom > node_modules/big; echo a > ../home/outside"
    )
    before, session = checkout.tree(), checkout.session(max_file_mb=0.001, max_store_mb=4)
    async with session.running():
        await session.write("node_modules/big", "small")
        await session.write(checkout.home / "outside", "b")
    await session.undo()
    assert checkout.tree() == before and (checkout.home / "outside").read_text() == "a\n"

    checkout.user("head -c 5000000 /dev/zero > huge")
    with pytest.raises(ToolError, match="could not be saved"):
        await session.write("huge", "small")
    assert (checkout / "huge").stat().st_size == 5_000_000


async def test_the_home_folder_is_not_snapshotted(checkout):
    (checkout.home / "private").write_text("x")
    session = checkout.session(root=checkout.home)
    async with session.running():
        await session.write("by-tool", "y")
        await session.bash("touch by-command")
    assert len(list(checkout.state.glob("checkpoints/*/objects/??/*"))) == 1
    assert "too wide" in session.said("notice")[0]
    assert "whatever its commands changed" in (await session.undo())["text"]
    assert sorted(os.listdir(checkout.home)) == ["by-command", "private"]


async def test_snapshots_can_be_switched_off(checkout):
    session = checkout.session(enabled=False)
    await session.run("touch f")
    assert not checkout.state.exists() and await session.checkpoints.first_unheld([checkout / "f"])
    with pytest.raises(LcError, match="Snapshots are off"):
        await session.undo()


@pytest.mark.parametrize("packed", ["true", "git gc -q"])
async def test_the_repository_is_shared_but_not_relied_on_and_converts_nothing(checkout, packed):
    checkout.user(
        "git init -q; git config filter.rot.clean 'touch ../home/ran; tr a-z b-za'\n"
        "printf 'crlf text\\nrot filter=rot\\n' > .gitattributes\n"
        "echo plain > plain; printf 'a\\r\\n' > crlf\n"
        f"echo abc > rot; git add . 2>/dev/null; git commit -qm start; {packed}\n"
        "rm ../home/ran; touch -t 203001010000 .git/index"
    )
    before, session = checkout.tree(), checkout.session()
    await session.run("rm plain crlf rot")
    assert not (checkout.home / "ran").exists()
    copied = [path for path in checkout.state.glob("checkpoints/*/objects/??/*") if path.stat().st_nlink == 1]
    assert len(copied) == 2
    checkout.user("rm -rf .git")
    await session.undo()
    assert checkout.tree() == before


async def test_a_commit_is_named_as_not_undone(checkout):
    checkout.user("git init -q")
    session = checkout.session()
    await session.run("touch f; git add f; git commit -qm run")
    assert "commits and branches stay" in (await session.undo())["text"]


async def test_what_a_command_wrote_out_of_sight_is_named(checkout):
    checkout.user("mkdir node_modules; touch node_modules/m")
    session = checkout.session()
    await session.run("rm -f node_modules/m node_modules/absent; echo x > ../home/outside")
    assert (await session.undo())["lost"] == [str(checkout.home / "outside"), "node_modules/m"]


async def test_a_diff_shows_modes_and_links_and_no_secret(checkout):
    checkout.user("echo a > script; chmod 644 script")
    session = checkout.session()
    await session.run("chmod 755 script; ln -s script link; echo KEY=hunter2 > .env; printf '\\0' > binary")
    patches = {file["path"]: file["diff"] for file in (await session.diff())["files"]}
    assert patches["script"].endswith("old mode 100644\nnew mode 100755\n")
    assert "new file mode 120000" in patches["link"] and "Binary" in patches["binary"]
    assert "hunter2" not in patches[".env"]


async def test_the_oldest_runs_go_when_the_store_is_full_or_they_are_old(checkout):
    session = checkout.session(max_store_mb=0.35)
    for _ in range(6):
        await session.run("head -c 100000 /dev/urandom > f")
    await session.checkpoints.tracker.prune()
    assert sum(path.stat().st_size for path in checkout.state.glob("checkpoints/*/objects/??/*")) < 350_000
    assert "4 of its runs have been pruned" in (await session.diff())["remarks"][-1]
    assert (await session.undo())["done"] and (await session.undo())["done"]
    with pytest.raises(LcError, match="pruned"):
        await session.undo()

    unused = checkout.state / "checkpoints/unused"
    unused.mkdir()
    (unused / "HEAD").touch()
    for path in (unused / "HEAD", *checkout.state.glob("checkpoints/*/runs/*")):
        os.utime(path, (0, 0))
    await session.checkpoints.tracker.prune()
    assert not unused.exists() and len(list(checkout.state.glob("checkpoints/*/objects/??/*"))) == 1


async def test_an_idle_tracker_closes_and_the_next_goes_on_from_its_snapshot(checkout, monkeypatch):
    session = checkout.session()
    await session.run("echo a > f")
    first = session.checkpoints.tracker
    with monkeypatch.context() as patch:
        patch.setattr(tracker, "IDLE_SECONDS", 0)
        await first.end_run("")
        while trackers._trackers.get():
            await trio.lowlevel.checkpoint()
    checkout.user("echo mine > f")
    await session.run("echo b > f")
    await session.undo()
    assert session.checkpoints.tracker is not first and (checkout / "f").read_text() == "mine\n"


async def test_only_the_latest_idle_trackers_stay_open(tmp_path, monkeypatch):
    def tracker_of(number):
        (tmp_path / str(number)).mkdir(exist_ok=True)
        return trackers.tracker_for(tmp_path / "state", tmp_path / str(number), Snapshots())

    monkeypatch.setattr(trackers, "PAUSE_SECONDS", 600)
    busy, needed, idle, *latest = map(tracker_of, range(trackers.MAX_IDLE + 3))
    assert not trackers.release_trackers([])
    monkeypatch.setattr(trackers, "PAUSE_SECONDS", 0)
    async with busy.writing([]):
        assert trackers.release_trackers([needed.store.root])
    assert list(trackers._trackers.get().values()) == [busy, needed, *latest] and idle.serving.cancel_called


async def test_the_store_may_be_deleted_and_a_command_runs_even_if_it_cannot_be_made(checkout):
    checkout.user("echo a > f")
    session = checkout.session()
    await session.run("touch g")
    shutil.rmtree(checkout.state)
    await session.run("rm f")
    assert (await session.undo())["files"] == [{"path": "f", "action": "restored"}]

    shutil.rmtree(checkout.state)
    checkout.state.touch()
    await session.run("rm f")
    assert not (checkout / "f").exists() and "cannot be undone" in session.said("notice")[0]


async def test_a_damaged_object_is_named_and_costs_no_other_file(checkout):
    checkout.user("for f in a b c e; do echo $f > $f; done; seq 9000 > d")
    session, long = checkout.session(), (checkout / "d").read_bytes()
    await session.run("echo run | tee a b c d e")
    kept = session.checkpoints.tracker.store
    os.replace(kept.path_of(kept.put(b"wrong\n")), kept.path_of(kept.put(b"b\n")))
    os.truncate(kept.path_of(kept.put(long)), 2000)
    failed = (await session.undo())["failed"]
    assert [line[0] for line in failed if "damaged" in line] == ["b", "d"]
    assert checkout.user("cat a b c d e").split() == ["a", "run", "c", "run", "e"]


@pytest.mark.parametrize("left_out", ["node_modules", ".git"])
async def test_undoing_a_move_never_removes_the_only_copy(checkout, monkeypatch, left_out):
    monkeypatch.setattr(saver, "MAX_IGNORED_FILES", 1)
    monkeypatch.setattr(store, "tick_of", lambda changed: 0)
    checkout.user("echo data > .gitignore; mkdir data; touch data/{1,2,3}")
    checkout.user(f"mkdir {left_out}; touch {left_out}/m; touch -t 202001010000 {left_out}")
    session = checkout.session()
    await session.run(f"mv data moved; mv {left_out} kept")
    assert (await session.undo())["lost"] == sorted(["kept", left_out])
    assert set(checkout.tree()) == {".gitignore", "data", "data/1", "data/2", "data/3", "kept", "kept/m"}


async def test_a_file_that_was_fresh_when_its_reading_began_gets_no_stamp(checkout, monkeypatch):
    checkout.user("echo a > f")
    kept, found = checkout.session().checkpoints.tracker.store, (checkout / "f").stat()
    clock = SimpleNamespace(time_ns=lambda: found.st_ctime_ns + kept.written * 10**10)
    monkeypatch.setattr(store, "time", clock)
    assert [bool(kept.save(bytes(checkout / "f"), found, 9).stamp) for _ in range(2)] == [False, True]


async def test_a_snapshot_that_a_power_cut_damaged_is_taken_again(checkout):
    checkout.user("echo a > precious")
    session = checkout.session()
    await session.run("touch g")
    file = trackers.forget_workspace(checkout.state, checkout.root) / "snapshot"
    file.write_bytes(file.read_bytes().replace(b"precious", bytes(8)))
    await session.run("rm precious")
    assert (await session.undo())["files"] == [{"path": "precious", "action": "restored"}]


async def test_a_file_is_taken_from_git_only_while_it_is_as_git_saw_it(checkout):
    checkout.user(
        "git init -q; mkdir sub; for f in same edited closed lacking; do echo $f > sub/$f; done\n"
        "chmod 640 sub/same; git add .; touch -t 203001010000 .git/index\n"
        "rm .git/objects/$(git hash-object sub/lacking | sed 's|..|&/|')"
    )
    edited = checkout / "sub/edited"
    seen = edited.stat()
    while edited.stat().st_ctime_ns == seen.st_ctime_ns:
        edited.write_text("EDITED\n")
    (checkout / "sub/closed").chmod(0o600)
    before, session = checkout.tree(), checkout.session()
    await session.run("rm -r sub")
    await session.undo()
    assert checkout.tree() == before


def test_a_torn_frame_costs_only_itself(tmp_path):
    file, whole = tmp_path / "frames", frames.encode("first")
    for cut in range(len(frames.encode("second"))):
        file.write_bytes(whole + frames.encode("second")[:cut])
        assert frames.load(file, str) == ["first"]
        frames.append(file, ["third"])
        assert frames.load(file, str) == ["first", "third"]
