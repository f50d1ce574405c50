"""What undo does where the files have moved on."""

import pytest

from lc_daemon.errors import LcError


@pytest.mark.parametrize(
    ("start", "run", "later", "conflict"),
    [
        ("echo a > f", "echo b > f", "echo c > f", "f"),
        ("echo a > f", "echo b > f", "rm f", "f"),
        ("echo a > f", "rm f", "echo c > f", "f"),
        ("true", "echo b > f", "echo c >> f", "f"),
        ("printf '\\0\\n1\\n2\\n3\\n' > f", "echo 4 >> f", "perl -pi -e s/1/x/ f", "f"),
        ("ln -s a f", "ln -sf b f", "ln -sf c f", "f"),
        ("touch f; chmod 644 f", "chmod 755 f", "chmod 600 f", "f"),
        ("touch f", "rm f; mkdir f", "touch f/mine", "f"),
        ("mkdir d; touch d/f", "rm d/f", "rmdir d; ln -s ../home d", "d/f"),
    ],
)
async def test_a_conflict_changes_nothing(checkout, start, run, later, conflict):
    checkout.user(start)
    session = checkout.session()
    await session.run(run, "touch other")
    checkout.user(later)
    tree = checkout.tree()
    result = await session.undo()
    assert (result["done"], result["conflicts"], checkout.tree()) == (False, [conflict], tree)
    await session.undo(conflicts="force")
    assert not (checkout / "other").exists() and not list(checkout.home.iterdir())
    await session.redo()
    assert checkout.tree() == tree


async def test_a_folder_stays_for_what_others_put_in_it(checkout):
    session = checkout.session()
    await session.run("mkdir -p d/e; touch d/e/ours")
    checkout.user("touch d/theirs")
    assert (await session.undo())["done"] and set(checkout.tree()) == {"d", "d/theirs"}


async def test_read_only_files_and_folders_come_and_go(checkout):
    checkout.user("mkdir d; echo a > d/f; echo a > g; chmod 444 d/f g; chmod 555 d")
    before, session = checkout.tree(), checkout.session()
    await session.run("chmod -R u+w d g; rm -r d; echo b > g; mkdir e; touch e/f; chmod 444 g; chmod 555 e")
    after = checkout.tree()
    assert not (await session.undo())["failed"] and checkout.tree() == before
    assert not (await session.redo())["failed"] and checkout.tree() == after


async def test_undo_passes_over_runs_that_changed_nothing_and_then_runs_out(checkout):
    session = checkout.session()
    await session.run("touch first")
    await session.run("touch x", "rm x")
    await session.run("mkdir __pycache__; touch __pycache__/a.pyc")
    checkout.user("rm -r __pycache__")
    await session.undo()
    assert checkout.tree() == {}
    with pytest.raises(LcError, match="nothing to undo"):
        await session.undo()
    await session.redo()
    with pytest.raises(LcError, match="nothing to redo"):
        await session.redo()


@pytest.mark.parametrize("later", ["git commit -qm mine --allow-empty", "git branch mine"])
async def test_a_nested_repository_that_was_built_on_is_left_whole(checkout, later):
    checkout.user("git init -q sub; cd sub; git commit -qm start --allow-empty")
    session = checkout.session()
    await session.run("cd sub; touch f; git add f; git commit -qm run")
    checkout.user(f"cd sub; {later}")
    assert (await session.undo())["lost"] == ["sub/.git"]
    assert "run" in checkout.user("cd sub; git fsck; git log --format=%s")


async def test_a_workspace_that_was_deleted_comes_back(checkout):
    checkout.user("mkdir d; echo a > d/f")
    before, session = checkout.tree(), checkout.session()
    await session.run(f"rm -r {checkout.root}")
    await session.undo()
    assert checkout.tree() == before


async def test_undo_writes_through_a_hard_link_only_if_it_is_the_same_link(checkout):
    checkout.user("echo a > a; ln a twin; echo other > other; echo b > b; ln b ../home/b")
    before, session = checkout.tree(), checkout.session()
    await session.run("ln -f other a", "echo changed > b")
    await session.undo()
    assert checkout.tree() == before and (checkout.home / "b").read_text() == "b\n"
