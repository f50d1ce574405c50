import os
import random

import pytest

from lc_daemon.errors import ToolError


def envelope(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


async def test_one_patch_adds_changes_moves_and_deletes(desk):
    desk.put("a", b"\xef\xbb\xbfone\r\ntwo\r\n")
    desk.put("old.sh", "echo 1\n").chmod(0o750)
    desk.put("junk", "x\n")
    patch = envelope(
        *("*** Add File: new/file", "+hello", "", "+world", ""),
        *("*** Update File: a", "@@", " one", "-two", "+2"),
        *("*** Update File: a", "@@", "+0", " one"),
        *("*** Update File: old.sh", "*** Move to: bin/run", "-echo 1", "+echo 2"),
        "*** Delete File: junk",
    )
    result = await desk("apply_patch", patch=patch)
    assert result == "Patched a (+3 -2), old.sh (+0 -1), bin/run (+1 -0), junk (+0 -1), new/file (+3 -0)."
    assert {name: data for name, data in desk.tree().items() if data} == {
        "a": b"\xef\xbb\xbf0\r\none\r\n2\r\n",
        "new/file": b"hello\n\nworld\n",
        "bin/run": b"echo 2\n",
    }
    assert (desk.root / "bin/run").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (
            ["*** Update File: b", "-tow", "+2"],
            "b: hunk 1: its lines were not found. The nearest lines:\n1\ttwo",
        ),
        (["*** Update File: gone", "-x", "+y"], "gone does not exist"),
        (["*** Delete File: gone"], "gone does not exist"),
        (["*** Update File: b", "*** Move to: a"], "a exists"),
        (["*** Add File: ../outside", "+x"], "outside the workspace"),
        (["*** Add File: z", "+x", "*** Add File: z/inner", "+x"], "Not a directory. Nothing was changed"),
    ],
)
async def test_a_patch_that_fails_anywhere_changes_nothing(desk, last, message):
    desk.put("a", "one\n")
    desk.put("b", "two\n")
    desk.put("c", "three\n")
    before = desk.tree()
    first = ["*** Update File: a", "-one", "+1", "*** Add File: deep/er/new", "+x", "*** Delete File: c"]
    with pytest.raises(ToolError, match=message):
        await desk("apply_patch", patch=envelope(*first, *last))
    assert desk.tree() == before and not desk.diffs


async def test_whatever_git_diff_prints_gives_the_same_tree(desk):
    rng = random.Random(7)
    names = ["plain", "with space", "café", 'quo"te', "a/b", "b/a"]
    words = ["", "x", "  x", "-- x", "++ x", "@@", "*** End Patch", "\\ x", "y\r", *map(str, range(20))]

    def text():
        return "".join(f"{word}\n" for word in rng.choices(words, k=rng.randint(0, 25))) + rng.choice(
            ["", "end"]
        )

    def state():
        tree = desk.tree().items()
        return {
            name: (data, os.stat(desk.root / name).st_mode & 0o100) for name, data in tree if data is not None
        }

    desk.git("init")
    for round in range(12):
        for name in names:
            desk.put(name, text())
        desk.git("add", "-A")
        desk.git("commit", "-m", "before")
        for name in names:
            path = desk.root / name
            rows = path.read_bytes().split(b"\n")
            rows[rng.randrange(len(rows))] = text().encode()
            match rng.randrange(6):
                case 0:
                    path.unlink()
                case 1:
                    path.rename(f"{path} {round}")
                case 2:
                    path.chmod(path.stat().st_mode ^ 0o111)
                case 3:
                    desk.put(f"{name}.{round}", rng.choice(["", text()]))
                case _:
                    path.write_bytes(b"\n".join(rows))
        desk.git("add", "-A")
        wanted, patch = state(), desk.git("diff", "--cached", f"-U{rng.choice([0, 1, 3])}")
        desk.git("reset", "--hard")
        desk.entries.clear()
        desk.bench.seen = type(desk.bench.seen)(desk.scope)
        await desk("apply_patch", patch=patch)
        assert state() == wanted, patch


async def test_utf_16_can_be_moved_but_no_text_is_put_into_it(desk):
    desk.put("a", data := "x = 1\n".encode("utf-16"))
    with pytest.raises(ToolError, match="not UTF-8"):
        await desk("apply_patch", patch=envelope("*** Update File: a", "@@", "+y = 2"))
    with pytest.raises(ToolError, match="not UTF-8"):
        await desk.edit("a", "1", "10")
    await desk("apply_patch", patch=envelope("*** Update File: a", "*** Move to: b"))
    assert desk.tree() == {"b": data}
    assert "not UTF-8" in await desk("grep", pattern="x =", path="b")
