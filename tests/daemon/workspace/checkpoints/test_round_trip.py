"""After any mix of changes, undo gives back the exact tree, and redo the other."""

import os
import random
import shlex

import pytest
import trio

from lc_daemon.workspace.checkpoints import authors, inotify
from tests.daemon.workspace.checkpoints.checkout import LINES
from tests.support.sandbox import need_sandbox
from tests.support.user import DEADLINE

NAMES = [
    "a",
    "b.txt",
    "sub",
    "deep",
    "with space",
    "-dash",
    "new\nline",
    "é",
    os.fsdecode(b"\xe9"),
    ":(x)*",
    ".env",
]
CONTENTS = ["", "x", "a\\r\\nb\\r\\n", "\\357\\273\\277bom\\n", "\\000\\377", "mixed\\r\\nends\\n", "$Id$\\n"]
ACTS = [
    "printf {content} > {one}",
    "printf {content} >> {one}",
    "mkdir -p {one} && printf {content} > {one}/{name}",
    "mkdir -p {one}",
    "rm -rf {one}",
    "mv {one} {other}",
    "cp -R {one} {other}",
    "ln -s {name} {one}",
    "ln {one} {other}",
    "ln -f {one} {other}",
    "chmod {mode} {one}",
    "rm -rf {one} && ln -s {name} {one}",
    "git init -q --template= {one}",
    "git init -q --template= {one} && cd {one} && echo x > f && git add f && git commit -qm x",
]
START = f"""
printf '{LINES}' > a; printf 'a\\r\\nb\\r\\n' > b.txt; mkdir sub; echo '$Id$' > sub/a
echo K=1 > .env; chmod 600 .env
printf '.env\\ndeep/\\n' > .gitignore; printf '* text=auto\\nsub/a ident\\n' > .gitattributes
"""


def some_command(rng):
    def path():
        return shlex.quote(
            "./" + "/".join(rng.choices(NAMES[: rng.choice((4, 99))], k=rng.choice((1, 1, 2))))
        )

    act = rng.choice(ACTS).format(
        one=path(),
        other=path(),
        name=shlex.quote("./" + rng.choice(NAMES)),
        content=shlex.quote(rng.choice(CONTENTS)),
        mode=rng.choice(("700", "755", "750", "u+rw,go-rwx", "+x")),
    )
    return f"({act}) 2>/dev/null || true"


async def use_file_tools(desk, checkout, rng, number):
    """Each of them, on files that commands may have left in any state."""

    def some_file():
        files = [name for name, (mode, _) in sorted(checkout.tree().items()) if mode.startswith("0o100")]
        return rng.choice([name for name in files if ".git" not in name and ".env" not in name])

    made = f"made/by/tool{number}"
    await desk("write", path=made, content="one\r\ntwo\r\n")
    await desk.edit(made, "one\ntwo", "1\n2")
    await desk("write", path=f"spare{number}", content=LINES)
    await desk("read", path=(deleted := some_file()))
    await desk("delete", path=deleted)
    await desk("read", path=(replaced := some_file()))
    await desk("write", path=replaced, content="old\nrest\n")
    await desk.edit(replaced, "rest", "edited")
    patch = f"*** Add File: added{number}\n+x\n"
    if replaced.isprintable():
        patch += f"*** Update File: {replaced}\n*** Move to: moved/{number}\n@@\n-old\n+new\n"
    await desk("apply_patch", patch=f"*** Begin Patch\n{patch}*** End Patch")


@pytest.mark.parametrize("commands", ["traced", "untraced"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 8))))
async def test_undo_and_redo_give_back_exact_trees(checkout, open_desk, monkeypatch, request, commands, seed):
    if seed % 4 == 3:
        request.getfixturevalue("in_workers")
    rng = random.Random(seed)
    checkout.user(START + ("git init -q; git add . 2>/dev/null; git commit -qm start" if seed % 2 else ""))
    checkout.user("\n".join(some_command(rng) for _ in range(15)))
    desk, trees = open_desk("one"), [checkout.tree()]
    desk.use(env=checkout.env)
    monkeypatch.setattr(authors, "BRIEF_SECONDS", DEADLINE)
    if commands == "traced":
        await trio.to_thread.run_sync(need_sandbox)
    else:  # As on macOS.
        desk.scope.mode = "bypass"
        monkeypatch.setattr(inotify, "_LOCAL", set())
    for number in range(2):
        async with desk.running():
            tools_at = rng.randrange(6)
            for step in range(6):
                if step == tools_at:
                    await use_file_tools(desk, checkout, rng, number)
                await desk("bash", command="\n".join(some_command(rng) for _ in range(rng.choice((1, 4)))))
        trees.append(checkout.tree())

    history = desk.bench.history
    for reverse, wanted in ((history.undo, 1), (history.undo, 0), (history.redo, 1), (history.redo, 2)):
        result = await reverse()
        assert result["done"] and not result["lost"] and not result["failed"], result["text"]
        assert checkout.tree() == trees[wanted]
    await history.undo(since=0)
    assert checkout.tree() == trees[0]
