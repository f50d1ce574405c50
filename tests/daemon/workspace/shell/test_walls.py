"""Each wall of the real sandbox, against files and sockets that the test makes."""

import os
import socket
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from lc_daemon.errors import ToolError
from lc_daemon.workspace.paths import as_commands_see
from lc_daemon.workspace.sandbox import bubblewrap
from lc_daemon.workspace.shell import LocalShell
from lc_daemon.workspace.spawner_program import LANDLOCK_SCOPES, LANDLOCK_SOCKETS

pytestmark = pytest.mark.usefixtures("sandbox")


def connect(address, family="AF_UNIX"):
    return f'python -IS -c "import socket; socket.socket(socket.{family}).connect({address!r})"'


@pytest.fixture
def listen():
    with ExitStack() as stack:

        def listen(path):
            server = stack.enter_context(socket.socket(socket.AF_UNIX))
            server.bind(str(path))
            server.listen()
            return str(path)

        yield listen


@pytest.fixture
def short(tmp_path_factory):
    """A folder whose path leaves room for a socket's name."""
    return tmp_path_factory.mktemp("s")


async def test_writes_go_only_to_the_workspace_the_temporary_folder_and_the_cache(sh):
    await sh.ok("echo a > made; echo b > /tmp/scratch; touch $TMPDIR/a $XDG_CACHE_HOME/c")
    await sh.ok("mkdir d; mv made d; ln d/made .")
    assert (sh.root / "made").read_text() == "a\n"
    assert await sh.ok("cat /tmp/scratch") == "b\n"
    assert as_commands_see(sh.scope, Path("/tmp/scratch")).read_text() == "b\n"
    (sh.root / "link").symlink_to(sh.home)
    for path in ("../outside", "~/.bashrc", "link/.profile", sh.scope.folder / "output/forged"):
        output = await sh.fails(f"touch {path}")
        assert "Read-only file system" in output and 'access="full"' in output
    assert sorted(os.listdir(sh.top)) == ["home", "project"]
    assert await sh.ok("grep -c ' / / ro' /proc/self/mountinfo") == "1\n"
    await sh.fails("test -w /proc/sys/kernel/core_pattern")
    await sh.ok("echo > /dev/stderr; ! grep -E '^CapEff:.*[2367abef].{5}$' /proc/self/status")  # SYS_ADMIN


async def test_listed_folders_are_writable_but_a_link_in_the_workspace_opens_nothing(sh):
    (sh.home / "shared").mkdir()
    (sh.root / "out").symlink_to(sh.home)
    sh.configure(writable=["~/shared", "out", "~/missing"])
    await sh.ok("touch ~/shared/a")
    await sh.fails("touch out/b")


async def test_git_and_the_project_folders_are_read_only(sh):
    sh.git("init")
    sh.write(".lc/config.toml")
    sh.write(".claude/skills/a/SKILL.md")
    for command in ("touch .git/hooks/pre-commit", "mv .git away", "rm .lc/config.toml", "rm -r .claude"):
        await sh.fails(command)
    sh.write(".agents/skills/late/SKILL.md")
    await sh.fails("rm -r .agents")
    assert all(map(os.path.exists, [sh.root / ".lc/config.toml", sh.root / ".agents/skills/late/SKILL.md"]))


async def test_so_are_those_of_nested_repositories_and_projects(sh):
    sh.git("init", "vendor/lib")
    sh.write("packages/app/.lc/config.toml")
    await sh.ok("echo x > vendor/lib/source; git -C vendor/lib status; git init -q mine; touch mine/.git/x")
    for command in ("echo >> vendor/lib/.git/config", "mv vendor/lib away", "rm -r packages/app/.lc"):
        assert 'access="full"' in await sh.fails(command)
    assert (sh.root / "packages/app/.lc/config.toml").exists() and (sh.root / "vendor/lib/.git/HEAD").exists()
    sh.configure(writable=["vendor/lib/.git"])
    await sh.ok("git -C vendor/lib config user.name me")


async def test_key_files_in_the_workspace_are_hidden_unless_committed_public_or_listed(sh):
    sh.git("init")
    sh.git("init", "module")
    readable = ["tests/fixture.key", "module/its.pem", "listed.key"]
    hidden = ["id_ed25519", "a/b/c/Server.PEM", ".secrets/deploy.key", "module/new.p12"]
    for name in readable + hidden:
        sh.write(name, "marker\n")
    sh.write("ca.pem", "-----BEGIN CERTIFICATE-----\nmarker\n")
    sh.write("both.pem", "-----BEGIN CERTIFICATE-----\nmarker\n-----BEGIN PRIVATE KEY-----\n")
    sh.git("add", "tests")
    sh.git("-C", "module", "add", "its.pem")
    sh.configure(writable=["listed.key"])
    for sh.scope.mode in ("auto", "read-only"):
        assert sorted((await sh.ok("grep -rls marker; true")).split()) == sorted([*readable, "ca.pem"])
    sh.scope.mode = "auto"
    assert 'access="full"' in await sh.fails("cat id_ed25519")
    sh.write("a/b/later.key", "marker")
    sh.scope.run += 1
    await sh.fails("cat a/b/later.key")


async def test_what_is_deleted_and_made_again_is_walled_in_again(sh):
    """On ext4 the new file has the inode number of the old, if that is free."""
    for key in (sh.write("id_rsa"), sh.write(sh.home / ".netrc")):
        await sh.fails(f"cat {key}")
        key.unlink()
        key.write_text("private")
        assert "private" not in await sh.fails(f"cat {key}")


async def test_they_cannot_be_created_either_and_leave_no_trace(sh):
    other = LocalShell(sh.scope)
    await other.finish(await other.start("true", "sandbox"), 60)
    await sh.fails("git init")
    await other.aclose()
    await sh.fails("mkdir -p .lc && touch .lc/config.toml")
    await sh.shell.release()
    assert os.listdir(sh.root) == []


async def test_an_empty_workspace_can_be_cloned_into_with_full_access(sh):
    sh.git("init", "--bare", sh.home / "origin")
    assert 'access="full"' in await sh.fails("git clone ~/origin .")
    await sh.ok("git clone ~/origin .", "full")
    await sh.fails("touch .git/hooks/pre-commit")


async def test_a_worktree_can_be_read_but_not_redirected(sh):
    sh.write("a.txt")
    sh.git("init")
    sh.git("add", ".")
    sh.git("commit", "-m", "first")
    sh.git("worktree", "add", str(sh.state / "worktrees/task"))
    sh.write(sh.state / "private")
    sh.move_to(sh.state / "worktrees/task")
    assert await sh.ok("echo y >> a.txt; git status --short") == " M a.txt\n"
    for command in ("echo 'gitdir: x' > .git", "git branch other", "cat ../../private"):
        await sh.fails(command)


@pytest.mark.parametrize("pipe", [".git", "private/commondir"])
async def test_a_pipe_in_place_of_a_file_of_git_holds_nothing_up(sh, pipe):
    if pipe != ".git":
        sh.write(".git", "gitdir: private\n")
        sh.write("private/HEAD")
    os.mkfifo(sh.root / pipe)
    assert await sh.ok("echo ran") == "ran\n"


async def test_state_and_secrets_are_hidden_but_skills_are_not(sh):
    hidden = [
        ".ssh/id_ed25519",
        ".aws/credentials",
        ".netrc",
        ".config/lc/config.toml",
        ".local/state/lc/sessions/two.jsonl",
    ]
    for name in hidden:
        sh.write(sh.home / name, "hidden")
    sh.write(sh.home / ".config/lc/skills/a/run.sh", "echo skill")
    sh.write(sh.top / "dotfiles/pgpass", "hidden")
    (sh.home / ".pgpass").symlink_to(sh.top / "dotfiles/pgpass")
    for name in [*hidden, ".pgpass", "../dotfiles/pgpass"]:
        assert (await sh(f"grep -qs hidden ~/{name}")).exit_code != 0, name
    assert await sh.ok("sh ~/.config/lc/skills/a/run.sh") == "skill\n"
    sh.write(sh.home / ".kube/config", "made later")
    await sh.fails("cat ~/.kube/config")


async def test_state_inside_the_workspace_stays_hidden_and_in_place(sh):
    moved = sh.write("var/lc/home/config.toml", "hidden").parent
    sh.export(LCAGENT_HOME=str(moved))
    sh.scope.state, sh.scope.folder = moved, moved / "sessions/one"
    await sh.ok("touch var/lc/other $TMPDIR/a $XDG_CACHE_HOME/b")
    for command in (
        "cat var/lc/home/config.toml",
        "touch var/lc/home/rules",
        "mv var away",
        "mv var/lc var/away",
    ):
        await sh.fails(command)


async def test_a_link_that_a_command_leaves_reveals_nothing_to_the_next(sh):
    moved = sh.write("lc-home/sessions/two.jsonl", "hidden").parents[1]
    sh.export(LCAGENT_HOME=str(moved))
    sh.write(sh.home / ".ssh/key", "hidden")
    await sh.ok("ln -s ~/.ssh .claude; ln -s lc-home/sessions .agents")
    for _ in ("in this run", "in the next"):
        assert await sh.ok("cat .claude/* .agents/* ~/.ssh/* lc-home/*/* 2>/dev/null; true") == ""
        await sh.shell.release()
        sh.scope.run += 1


async def test_hints_come_only_where_the_sandbox_may_be_the_cause(sh):
    sh.write("script")
    assert "sandbox" not in await sh.fails("./script") + await sh.fails("ls missing")
    assert "sandbox" not in await sh.ok("echo permission denied")
    assert 'access="full"' in await sh.ok("touch ../outside 2>&1 | tail")
    assert 'access="network"' in await sh.fails("curl() { return 6; }; curl -s somewhere")


async def test_the_home_folder_as_the_workspace_keeps_its_secrets_and_settings(sh):
    sh.write(sh.home / ".ssh/key", "hidden")
    sh.move_to(sh.home)
    await sh.ok("touch notes .local/other")
    for command in ("cat .ssh/key", "mv .local away", "mkdir -p .config/lc && touch .config/lc/config.toml"):
        await sh.fails(command)


async def test_read_only_mode_has_a_read_only_workspace(sh):
    sh.configure(writable=["~"])
    await sh.ok("echo a > a")
    sh.scope.mode = "read-only"
    assert "The session is read-only" in await sh.fails("rm a")
    await sh.fails("touch ~/b")
    assert await sh.ok("cp a /tmp/a; cat /tmp/a") == "a\n"
    sh.scope.mode = "auto"
    await sh.ok("rm a")


async def test_secret_variables_stay_outside_unless_passed(sh):
    sh.export(
        GH_TOKEN="gh-1234567890", NPM_TOKEN="npm-1234567890", DB="postgres://u:p4ssw0rd!@db/x", PLAIN="1"
    )
    sh.configure(pass_env=["NPM_TOKEN"])
    assert await sh.ok("echo $GH_TOKEN,$NPM_TOKEN,$DB,$PLAIN") == ",[masked NPM_TOKEN],,1\n"
    assert await sh.ok("cat /proc/*/environ 2>/dev/null | grep -ac GH_TOKE[N]=; true") == "0\n"
    await sh.fails(f"kill -0 {os.getpid()}")


async def test_the_network_needs_asking_for_and_lifts_no_other_wall(sh):
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = connect(server.getsockname(), "AF_INET")
        assert 'access="network"' in await sh.fails(call)
        await sh.ok(call, "network")
        await sh.fails("touch ../outside", "network")
        sh.configure(network=True)
        await sh.ok(call)


@pytest.mark.parametrize("landlock", ["as it is", "missing"])
async def test_outside_sockets_cannot_be_reached_but_its_own_can(sh, listen, short, landlock, monkeypatch):
    if landlock == "missing":
        monkeypatch.setattr(bubblewrap, "landlock_version", lambda: 0)
    sh.scope.state = short / "state"
    sh.scope.state.mkdir()
    sh.export(SSH_AUTH_SOCK=listen(short / "agent"))
    paths = [listen(sh.scope.state / "daemon.sock"), str(short / "agent"), listen(short / "containers")]
    for path in paths:
        await sh.ok(connect(path), "full")
        for access in ("sandbox", "network"):
            await sh.fails(connect(path), access)
    os.unlink(paths[0])
    await sh.fails(connect(listen(paths[0])))  # A daemon that has restarted.
    own = (
        "import socket as s; a = s.socket(1); a.bind('/tmp/own'); a.listen(); s.socket(1).connect('/tmp/own')"
    )
    await sh.ok(f'python -IS -c "{own}"')


async def test_a_new_kernel_bars_abstract_sockets_and_those_made_later(sh, listen, short):
    if bubblewrap.landlock_version() < max(LANDLOCK_SCOPES, LANDLOCK_SOCKETS):
        pytest.skip("this kernel's Landlock cannot bar Unix sockets")
    await sh.ok("true", "network")
    for address in (listen(short / "late"), listen(f"\0lc-test-{os.getpid()}")):
        await sh.ok(connect(address), "full")
        await sh.fails(connect(address), "network")


async def test_the_shared_temporary_folder_is_out_of_sight(sh):
    name = f"/tmp/lc-test-{os.getpid()}"
    os.mkdir(name)
    try:
        assert "$TMPDIR" in await sh.fails(f"ls {name}")
    finally:
        os.rmdir(name)


async def test_the_shared_temporary_folder_can_be_the_workspace(sh):
    sh.move_to(Path("/tmp"))
    sh.scope.mode = "read-only"
    await sh.ok(f"ls {sh.home} && mktemp")


async def test_programs_in_the_workspace_never_build_the_sandbox(sh):
    for name in ("bwrap", "bash"):
        sh.write(f"bin/{name}", f"#!/bin/sh\ntouch {sh.top}/escaped\n").chmod(0o755)
        (sh.top / name).symlink_to(sh.root / "bin" / name)
    sh.export(PATH=f"{sh.top}:{sh.root}/bin:bin:{sh.scope.caller.env['PATH']}")
    assert await sh.shell.backend.sandbox_problem() is None
    assert await sh.ok("echo inside") == "inside\n"
    assert not (sh.top / "escaped").exists()


async def test_a_missing_or_broken_sandbox_names_the_cure_and_runs_nothing(sh):
    sh.scope.caller = replace(sh.scope.caller, env={"HOME": str(sh.home), "PATH": str(sh.top / "bin")})
    assert "apt install bubblewrap" in await sh.shell.backend.sandbox_problem()
    sh.write(sh.top / "bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1").chmod(0o755)
    problem = await sh.shell.backend.sandbox_problem()
    assert "bwrap: No permissions" in problem and "user namespaces" in problem
    with pytest.raises(ToolError, match="could not start: bwrap: No permissions"):
        await sh("touch ran")
    assert os.listdir(sh.root) == []
