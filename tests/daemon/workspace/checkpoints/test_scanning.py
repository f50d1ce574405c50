"""How a scan gets its answers: from git's index, from worker processes, and from the last snapshot."""

import errno
import os
import random
import re
import subprocess
from contextlib import closing
from itertools import chain

import pytest

from lc_daemon.workspace.checkpoints import frames, saver, trackers, walk, workers
from lc_daemon.workspace.checkpoints.bulk_program import list_folders, read_index, share_objects, stamp_of
from lc_daemon.workspace.checkpoints.snapshot import Folder

# Else the files may be as young as the index, and are not taken from git.
AGE = "touch -t 203001010000 .git/index"
OWN = "~/.config/git"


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


@pytest.mark.parametrize("version", [3, 4])
def test_a_damaged_index_gives_git_s_own_numbers_or_stamps_of_no_file(checkout, version):
    checkout.user(
        "git init -q; for n in 1 2 7 8 9 130; do seq $n > $(printf %0${n}d 0); done; git add .; echo > new\n"
        f"git add -N new; git update-index --index-version {version} --skip-worktree 00"
    )
    rng, index = random.Random(version), checkout / ".git/index"
    whole, (true_stamps, true_oids, _) = index.read_bytes(), columns(index, 2**62)
    compared = 0
    for _ in range(150):
        at, cut = rng.randrange(len(whole)), rng.choice([1, 1, 1, 9, len(whole)])
        index.write_bytes(whole[:at] + rng.randbytes(rng.choice([1, 1, 1, 30])) + whole[at + cut :])
        stamps, oids, sizes = columns(index, 2**63) or [[], [], []]
        # An object's name that is wrong in a few bytes names nothing, but another file's would be believed.
        for stamp, oid in zip(stamps, oids, strict=True):
            if stamp in true_stamps and oid in true_oids:
                assert true_stamps.index(stamp) == true_oids.index(oid)
        asked = ["git", "ls-files", "-z", "--stage", "--debug"]
        told = subprocess.run(asked, cwd=checkout.root, env=checkout.env, capture_output=True).stdout
        rows = re.findall(rb"(?s) (\w{40}) \d\t([^\0]*)\0.*?size: (\d+)", told)
        if [name for _, name, _ in rows] == sorted(map(os.fsencode, checkout.tree())):
            compared += 1
            assert [(oid.decode(), int(size)) for oid, _, size in rows] == [
                (oid.hex(), size) for oid, size in zip(oids, sizes, strict=True)
            ]
    assert compared > 20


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
        (f"mkdir -p {OWN}; echo 'new filter=r' > {OWN}/attributes; git -c filter.r.clean=rev add new", 1),
        ("git add new; o=.git/objects/$(git hash-object new | sed 's|..|&/|'); rm -f $o; echo junk > $o", 1),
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


@pytest.mark.parametrize("unshared", ["converted", "on another file system"])
async def test_files_that_git_has_do_not_crowd_out_work_and_the_rest_are_named(
    checkout, monkeypatch, unshared
):
    def refuse(*paths):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(saver, "MAX_FILES", 2)
    checkout.user("git init -q; for f in a b c edited; do printf $f'\\r\\n' > $f; done")
    if unshared == "converted":
        checkout.user("git config core.autocrlf true")
    else:
        monkeypatch.setattr(os, "link", refuse)
    checkout.user(f"git add .; echo work | tee edited untracked; {AGE}")
    before, session = checkout.tree(), checkout.session()
    assert await session.checkpoints.first_unheld([checkout / name for name in before]) == checkout / "c"
    await session.run("rm *")
    assert (await session.undo())["lost"] == ["c"]
    assert checkout.tree() | {"c": before["c"]} == before


@pytest.mark.parametrize(
    ("start", "reveal"),
    [
        ("touch d/{1,2,3,4,5,6}", "rm d/1 d/2"),
        ("touch d/6; chmod 0 d", "chmod 755 d"),
        ("touch d/6; chmod 444 d", "chmod 755 d"),
    ],
)
async def test_a_folder_that_cannot_be_listed_is_not_taken_for_empty(checkout, monkeypatch, start, reveal):
    monkeypatch.setattr(walk, "MAX_ENTRIES", 5)
    checkout.user(f"mkdir d; {start}")
    if "chmod" in start and os.geteuid() == 0:
        pytest.skip("root can list any folder")
    session = checkout.session()
    assert await session.checkpoints.first_unheld([checkout / "d"]) == checkout / "d"
    await session.run(reveal)
    assert (await session.undo())["lost"] and (checkout / "d/6").exists()


async def test_a_workspace_that_cannot_be_listed_is_said_to_have_no_snapshot(checkout, monkeypatch):
    monkeypatch.setattr(walk, "MAX_ENTRIES", 1)
    checkout.user("touch a b")
    session = checkout.session()
    await session.run("rm a")
    assert "cannot be undone" in session.said("notice")[0]
    assert (await session.undo())["lost"] == ["."] and set(checkout.tree()) == {"b"}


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
