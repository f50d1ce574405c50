"""/pr: push the branch and open a pull request whose text the model drafts."""

from lc_daemon.commands.publishing import agreed_text, check_rules, hooks_line, run_as_user
from lc_daemon.plugin_api import Command, Context, Say, UsageError, hook
from lc_daemon.tools.context import bench_of
from lc_daemon.workspace.git import program
from lc_daemon.workspace.programs import editable_folders, find_program
from lc_daemon.workspace.repository import Repository

_SYSTEM = (
    "Write a pull request for these commits. The first line is its title, of at most 72 characters. After "
    "a blank line, say briefly in Markdown what changes and why. Claim no test that the commits do not "
    "show. Answer with that text alone."
)


async def pull_request(base: str, context: Context) -> Say:
    bench = bench_of(context)
    repository = Repository(bench.scope, "/pr")
    gh = find_program("gh", context.env, *editable_folders(bench.scope))
    branch = await repository.ask("branch", "--show-current")
    remote = await _remote(repository, branch)
    base = (base or await repository.default_base(remote)).removeprefix(f"{remote}/")
    if not base:
        raise UsageError("Say which branch the pull request is for, as in: /pr main")
    if branch in ("", base):
        raise UsageError("A pull request needs a branch of its own. Make one with `git switch -c NAME`.")
    start = await repository.fork_point(
        f"{remote}/{base}" if await repository.commit_of(f"{remote}/{base}") else base
    )
    head = await repository.head()
    if start == head:
        raise UsageError(f"{branch} has no commit that {base} lacks. Make one with /commit.")
    await check_rules(context, "git push", f"git push {remote} {branch}", *(["gh pr create"] if gh else []))

    async def consequences() -> str | None:
        if await repository.commit_of(f"refs/heads/{branch}") != head:
            return None
        then = f"and open a pull request for {base}" if gh else "only, since GitHub's `gh` is not installed"
        lines = [f"Push {branch} ({head[:8]}) to {remote} {then}."]
        if (await repository.difference(head)).paths:
            lines.append("Uncommitted changes are not part of it.")
        return "\n".join([*lines, hooks_line(await repository.hooks("pre-push", "reference-transaction"))])

    commits = await repository.ask("log", "-50", "--reverse", "--format=- %B", f"{start}..{head}")
    patch = await repository.patch(await repository.difference(start, head), bench.gate.hides)
    material = f"Commits:\n{commits[:20_000]}\n\n{patch}"
    text = await agreed_text(context, "pr", system=_SYSTEM, material=material, consequences=consequences)
    if text is None:
        return Say("Nothing was pushed.")
    push = [program(), "push", "--set-upstream", "--", remote, f"refs/heads/{branch}:refs/heads/{branch}"]
    if not gh:
        return Say(f"{await run_as_user(context, push)}\n\nOpen the pull request with this text:\n\n{text}")
    title, _, body = text.partition("\n")
    create = [gh, "pr", "create", f"--base={base}", f"--title={title.lstrip('# ')}", f"--body={body.strip()}"]
    return Say(await run_as_user(context, push, create))


async def _remote(repository: Repository, branch: str) -> str:
    """Where `git push` would send the branch."""
    remotes = (await repository.ask("remote")).split()
    if not remotes:
        raise UsageError("The repository has no remote to push to. Add one with `git remote add origin URL`.")
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    named = [await repository.ask("config", "--get", key) for key in keys]
    return next(name for name in (*named, "origin", *remotes) if name in remotes)


@hook
def lc_commands() -> list[Command]:
    description = "Draft a pull request, and push and open it once you confirm"
    return [Command("pr", description, pull_request, hint="[base]", replaceable=True)]
