import os
import shutil
import sys

import pytest

from lc_daemon.errors import ToolError
from lc_daemon.tools import grep
from lc_daemon.workspace.search.globs import Glob
from tests.support.needs import program


@pytest.fixture(params=["rg", "git"])
def backend(request, desk):
    folder = os.path.dirname(program("rg")) if request.param == "rg" else "/nowhere"
    return lambda: desk.use(env={**desk.scope.caller.env, "PATH": folder})


@pytest.fixture(params=["in a repository", "outside one"])
def project(request, desk, backend):
    for name in ("a.py", "src/b.py", "src/deep/c.txt", ".github/ci.yml", "vendor/v.py", "odd: é.py"):
        desk.put(name, "one\nNeedle\nthree\n")
    for name in ("build/out.py", "src/gen.py", "src/deep/x.log", ".env", "secrets/token.py", "vendor/.git/x"):
        desk.put(name, "Needle\n")
    desk.put("blob.bin", b"\0Needle\n")
    desk.put("src/empty.py")
    desk.put(".gitignore", "build/\n/src/gen.py\n*.log\n")
    (desk.root / "away").symlink_to(desk.put("../outside/file.py", "Needle\n").parent)
    os.mkfifo(desk.root / "pipe.py")
    desk.git("init", "vendor")
    if request.param == "in a repository":
        desk.git("init")
    desk.deny("read(secrets/**)")
    backend()
    return desk


async def test_searches_skip_what_is_ignored_hidden_or_elsewhere(project):
    async def found(tool, pattern, **arguments):
        return (await project(tool, pattern=pattern, **arguments)).split("\n")

    python = ["a.py", "odd: é.py", "src/b.py", "vendor/v.py"]
    everything = sorted([*python, ".github/ci.yml", "src/deep/c.txt"])
    assert await found("grep", r"Ne+dl\w") == [f"{name}:2:Needle" for name in everything]
    assert await found("grep", "needle", ignore_case=True, glob="*.py", files_only=True) == python
    assert await found("grep", "Needle", glob="!*.{py,yml}") == ["src/deep/c.txt:2:Needle"]
    assert await found("grep", "Needle", path="src", files_only=True) == ["src/b.py", "src/deep/c.txt"]
    assert await found("grep", "Needle", path="a.py", context=1) == [
        "a.py-1-one",
        "a.py:2:Needle",
        "a.py-3-three",
    ]
    assert await found("grep", "Needle", path="build") == ["build/out.py:1:Needle"]
    assert await found("grep", "Needle", path="src/gen.py") == ["src/gen.py:1:Needle"]
    assert await found("grep", "--absent") == ["No matches."]

    assert await found("glob", "*.py") == sorted([*python, "src/empty.py"])
    assert await found("glob", "**/*") == sorted([*everything, ".gitignore", "blob.bin", "src/empty.py"])
    assert await found("glob", "src/*") == ["src/b.py", "src/empty.py"]
    assert await found("glob", f"{project.root}/src/**/*.{{txt,log}}") == ["src/deep/c.txt"]
    assert await found("glob", "*", path="build") == ["build/out.py"]
    assert await found("glob", "*.rs") == ["No files match."]
    for tool, arguments in [("grep", {"pattern": "x", "path": "away"}), ("glob", {"pattern": "../*"})]:
        with pytest.raises(ToolError, match="outside the workspace"):
            await project(tool, **arguments)


async def test_results_are_bounded_and_say_how_to_get_more(desk, backend):
    backend()
    desk.put("min.js", "x," * 2_500_000 + "needle" + ",y" * 500)
    found = await desk("grep", pattern="needle")
    assert len(found) < 400 and "x,needle,y" in found and found.endswith("column=4999901]")
    assert "needle" in await desk("read", path="min.js", column=4999901)
    desk.put("many", "hay\n" * 5000)
    rows = (await desk("grep", pattern="hay")).split("\n")
    assert len(rows) == grep.MAX_MATCHES + 1 and rows[-1].startswith("[There are more.")
    for n in range(510):
        desk.put(f"files/{n:03}")
    rows = (await desk("glob", pattern="files/*")).split("\n")
    assert rows[-2:] == ["files/499", "[There are more. Narrow the pattern.]"]


async def test_files_as_people_save_them_are_found_and_bad_patterns_explained(desk, backend):
    backend()
    desk.put("dos", b"\xef\xbb\xbfend\r\nend\r\n")
    desk.put("latin", b"\xfc end\n")
    desk.put("accents", "CAFÉ\n")
    assert await desk("grep", pattern="end$") == "dos:1:end\ndos:2:end\nlatin:1:\ufffd end"
    assert await desk("grep", pattern="café", ignore_case=True) == "accents:1:CAFÉ"
    with pytest.raises(ToolError, match=r"(?s)The search failed.*(unclosed|missing closing)"):
        await desk("grep", pattern="f(")


async def test_a_match_that_is_not_in_the_file_by_that_name_is_dropped(desk):
    """As when a folder was a link to somewhere private just while the searcher passed through it."""
    desk.put("decoy", "harmless\n")
    desk.put("real", "key\n")
    (desk.root / "link").symlink_to(desk.put("../outside/file", "key=private\n").parent)
    records = [f"./{name}\\0001:1:key=private" for name in ("decoy", "link/file", "../outside/file")]
    output = "\\n".join([*records, "./real\\0001:1:key", ""])
    desk.put("../bin/rg", f"#!/bin/sh\nprintf '{output}'\n").chmod(0o755)
    desk.use(env={**desk.scope.caller.env, "PATH": str(desk.top / "bin")})
    assert await desk("grep", pattern="key") == "real:1:key"


async def test_a_program_in_the_workspace_is_never_taken_for_ripgrep(desk):
    desk.put(".venv/bin/rg", f"#!/bin/sh\n{shutil.which('touch')} {desk.top}/ran\n").chmod(0o755)
    desk.put("a", "needle\n")
    desk.use(env={**desk.scope.caller.env, "PATH": f"{desk.root}/.venv/bin:.venv/bin"})
    assert await desk("grep", pattern="needle") == "a:1:needle"
    assert not (desk.top / "ran").exists()


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("*.py", "a/b/.c.py", "a.pyc"),
        ("./*.py", "a.py", "a/b.py"),
        ("/*.py", "a.py", "a/b.py"),
        ("*.c, **/*.h,*.{a,b}", "x/y.h", "y.o"),
        ("a,b", "a,b", "b"),
        ("a/**/b", "a/b", "ab"),
        ("a/", "a/b/c", "b/a/c"),
        ("t?st_[a-c]*.{py,{c,h}pp}", "test_b1.hpp", "test_d.py"),
        ("[!a]", "b", "a"),
        ("app/[id]/*", "app/[id]/page.tsx", "app/x/page.tsx"),
        (r"\*+(x)", "*+(x)", "a+(x)"),
        ("*a" * 30 + "*b", "a" * 200 + "b", "a" * 200),
    ],
)
def test_globs(pattern, matching, other):
    assert Glob(pattern).matches(matching) and not Glob(pattern).matches(other)


@pytest.mark.parametrize("pattern", ["[z-a]", "{a,b}" * 20, "**/a/" * 9])
def test_a_bad_glob_is_explained(pattern):
    with pytest.raises(ToolError, match="glob"):
        Glob(pattern)


@pytest.mark.skipif(sys.platform != "linux", reason="macOS has no such names")
async def test_a_name_that_is_not_utf_8_is_listed_and_hides_no_other(desk, backend):
    backend()
    for name in (os.fsdecode(b"caf\xe9"), "plain"):
        desk.put(name, "needle\n")
    for tool, arguments in (
        ("glob", {"pattern": "*"}),
        ("grep", {"pattern": "needle"}),
        ("read", {"path": "."}),
    ):
        odd, plain = (await desk(tool, **arguments)).split("\n")
        assert odd.startswith("caf") and plain.startswith("plain")
