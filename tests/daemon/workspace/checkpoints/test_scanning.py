"""How a scan gets its answers: from git's index, from worker processes, and from the last snapshot."""

import os
import random
from contextlib import closing
from itertools import chain

import pytest

from lc_daemon.workspace.checkpoints import frames, saver, trackers, walk, workers
from lc_daemon.workspace.checkpoints.bulk_program import list_folders, read_index, share_objects, stamp_of
from lc_daemon.workspace.checkpoints.snapshot import Folder

# Else the files may be as young as the index, and are not taken from git.
AGE = "touch -t 203001010000 .git/index"


def copied(checkout):
    return [path for path in checkout.state.glob("checkpoints/*/objects/??/*") if path.stat().st_nlink == 1]


def columns(index, written):
    return [list(chain(*column)) for column in zip(*read_index(bytes(index), written), strict=True)]


@pytest.mark.parametrize("version", [2, 3, 4])
def test_the_index_is_read_as_git_reads_it(checkout, version):
    rng, root = random.Random(version), bytes(checkout.root)
    names = [bytes(rng.choices(b"ab \n\xe9\x01", k=length)) for length in [*range(1, 140), 255]]
    for name in [*names, *(b"d" * 250 + b"/" + name for name in names)]:
        os.makedirs(os.path.dirname(root + b"/" + name), exist_ok=True)
        with open(root + b"/" + name, "wb") as file:
            file.write(rng.randbytes(rng.randrange(9)))
    checkout.user(
        "touch x y z; git init -q; git add .; git commit -qm x; git update-index --assume-unchanged x y"
    )
    if version > 2:
        checkout.user(f"git update-index --skip-worktree --index-version {version} y z d*/a*")
    index = checkout / ".git/index"
    assert index.read_bytes()[7] == version

    checkout.user("git ls-files -z --stage > ../listed")
    listed = [line.split(b"\t") for line in (checkout / "../listed").read_bytes().split(b"\0")[:-1]]
    found = [os.lstat(root + b"/" + name) for _, name in listed]
    stamps, oids, sizes = columns(index, 2**62)
    assert [oid.hex().encode() for oid in oids] == [fields.split()[1] for fields, _ in listed]
    assert stamps == list(map(stamp_of, found)) and sizes == [each.st_size for each in found]
    assert not any(columns(index, min(each.st_ctime_ns for each in found))[0])


@pytest.mark.parametrize(
    ("then", "copies"),
    [
        ("git update-index --split-index; git add new", 0),
        ("git sparse-checkout set --sparse-index b; git add new", 0),
        ("git add -N new", 1),
        ("echo 'a/f ident' > .git/info/attributes; git add new; git gc -q", 1),
        ("git config core.autocrlf input; printf 'n\\r\\nw\\n' > new; git add new; git gc -q", 1),
        ("git add new; git gc -q; touch a/f b/f", 0),
        ("git config core.autocrlf true; git add new; rm b/f; git checkout -q b/f", 1),
        ("rm -rf .git; git init -q --object-format=sha256; git add .", 3),
        ("head -c 50 .git/index > cut; mv cut .git/index", 3),
        ("rm .git/index; mkfifo .git/index", 3),
    ],
)
async def test_only_what_git_does_not_hold_is_copied(checkout, in_workers, then, copies):
    checkout.user("mkdir a b; echo a > a/f; echo b > b/f; git init -q; git add .; git commit -qm x")
    checkout.user(f"echo new > new; ({then}) 2>/dev/null; {AGE}")
    before, index, session = checkout.tree(), (checkout / ".git/index").stat(), checkout.session()
    await session.run("rm -rf a b new")
    assert len(copied(checkout)) == copies and (checkout / ".git/index").stat().st_ino == index.st_ino
    checkout.user("rm -rf .git")
    await session.undo()
    assert checkout.tree() == before


async def test_a_stale_index_does_not_use_up_what_a_scan_may_copy(checkout, monkeypatch):
    monkeypatch.setattr(saver, "MAX_FILES", 1)
    checkout.user(
        f"for f in a b c; do echo $f > $f; done; git init -q; git add .; touch -t 202001010000 *; {AGE}"
    )
    assert await checkout.session().checkpoints.first_unheld([checkout / name for name in "abc"]) is None


def test_workers_answer_from_other_processes_or_else_from_this_one(tmp_path, monkeypatch):
    own = [b"/proc/self/task"] if os.path.exists("/proc/self") else []
    (tmp_path / "file").touch()
    folders = [bytes(tmp_path), bytes(tmp_path / "file"), bytes(tmp_path / "absent")]
    here = list_folders(folders, 9)
    assert here[0][0] == b"file" and here[1:] == [None, (b"", b"", {})]
    with closing(workers.Workers()) as pool:
        assert pool.submit(list_folders, folders, 9).result() == here
        for *_, threads in pool.submit(list_folders, own, 9).result():
            assert b"%d" % os.getpid() not in threads
        with pytest.raises(FileNotFoundError):
            pool.submit(share_objects, folders[-1], 0, folders[-1], folders[-1]).result()
        assert pool.submit(list_folders, folders, 9).result() == here
    monkeypatch.setattr(workers, "INTERPRETER", str(tmp_path / "uninstalled"))
    with closing(workers.Workers()) as pool:
        assert pool.submit(list_folders, folders, 9).result() == here


async def test_a_folder_that_became_a_link_is_not_read_through(checkout, in_workers):
    checkout.user("mkdir -p {a,b}/{x,y}; echo a > a/x/f; echo b > b/x/f")
    before, session = checkout.tree(), checkout.session()
    await session.run("rm -r a; ln -s b a", "echo changed > b/x/f")
    assert [file["path"] for file in (await session.diff())["files"]] == ["a", "a/x/f", "b/x/f"]
    await session.undo()
    assert checkout.tree() == before


async def test_a_folder_that_the_saved_snapshot_lacks_is_read_again(checkout):
    checkout.user("mkdir sub; echo a > sub/precious")
    session = checkout.session()
    await session.run("touch g")
    file = trackers.forget_workspace(checkout.state, checkout.root) / "snapshot"
    saved = frames.load(file, tuple[bytes, Folder])
    frames.replace(file, [(path, folder) for path, folder in saved if not path.endswith(b"/sub")])
    await session.run("rm sub/precious")
    assert (await session.undo())["files"] == [{"path": "sub/precious", "action": "restored"}]


async def test_folders_beyond_the_limit_are_left_out_until_there_is_room(checkout, monkeypatch):
    monkeypatch.setattr(walk, "MAX_ENTRIES", 4)
    checkout.user("mkdir -p a/b; touch a/{1,2,3} a/b/f")
    unheld = checkout.session().checkpoints.first_unheld
    assert await unheld([checkout / "a"]) == checkout / "a/b"
    checkout.user("rm -r a; mkdir -p c/d; touch c/d/f")
    assert await unheld([checkout / "c"]) is None
