"""Bringing a session's worktree into the checkout, and saying what came of it."""

import os
from contextlib import suppress
from pathlib import Path

from lc_daemon.errors import LcError, UsageError
from lc_daemon.sessions.session import Session
from lc_daemon.workspace.checkpoints.patches import MAX_FILES
from lc_daemon.workspace.checkpoints.records import by_path
from lc_daemon.workspace.checkpoints.restore import Restored
from lc_daemon.workspace.checkpoints.trackers import tracker_for
from lc_daemon.workspace.worktrees.merging import merge
from lc_daemon.workspace.worktrees.worktree import Result
from lc_shared.methods.tasks import Merged
from lc_shared.text import abridged, some

_CONFLICTS = "Changed in the checkout too, in the same place:"
_MARKED = "Yours to settle (look for <<<<<<<, or for the task's version as FILE.lc-{}):"


async def merge_session(
    session: Session, *, force: bool = False, markers: bool = False, dry_run: bool = False
) -> Merged:
    """`force` takes the work of a run that did not finish well. `markers` leaves conflicts to the user."""
    isolation, scope = session.isolation, session.scope
    if not isolation.wanted:
        raise UsageError(f"{session.label} has no worktree: what it changed is in its directory already.")
    async with session.errands.at_rest("A merge"), isolation.exclusively():
        if session.state.worktree and not isolation.present:
            raise LcError(f"The worktree of {session.label} has been deleted: {session.state.worktree}")
        if not isolation.present:
            text = (
                f"{session.label} has nothing to merge: it changed nothing, or is merged already. "
                "A merge that was undone comes back with `lc redo`."
            )
            return {"done": True, "files": [], "conflicts": [], "failed": [], "text": text}
        if session.family.active:
            raise UsageError(f"A sub-agent of {session.label} is still at work. Stop it, or wait.")
        outcome = session.row()["outcome"]
        if outcome != "done" and not (force or dry_run):
            raise LcError(
                f"{session.label} did not finish well ({outcome or 'interrupted'}), so nothing was merged. "
                f"Go on with `lc resume {session.id}`, or take its work as it is with --force."
            )
        result, worktree = await isolation.result(), isolation.worktree
        record = f"{session.id}-merge{session.log.head}"
        tracker = tracker_for(scope.state, worktree.checkout, scope.settings.snapshots)
        restored = await merge(
            worktree,
            result.changes,
            tracker,
            session.bench.files,
            record=record,
            umask=scope.caller.umask,
            markers=markers,
            dry_run=dry_run,
        )
        report = _report(session, result, restored, dry_run)
        if report["done"]:
            remarks = await _close(session, result, record if restored.plan.wanted else None)
            remarks += await _close_earlier(session, result)
            report["text"] = "\n".join([report["text"], *remarks])
    return report


async def _close(session: Session, result: Result, record: str | None) -> list[str]:
    worktree, remarks = session.isolation.worktree, []
    if result.ignored:
        kept = session.scope.folder / f"ignored-{session.log.head}"
        for name in map(os.fsdecode, result.ignored):
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            Path(worktree.root, name).rename(kept / name)
        names = some(session.isolation.names(result.ignored))
        remarks.append(f"Not merged, since git ignores them, but kept in {kept}: {names}")
    worktree.mark_merged(session.id)
    if branch := await session.isolation.leave(record):
        remarks.append(f"The branch {branch} has commits, so it stays.")
    session.record({"type": "note", "text": "The user has merged your work into their checkout."})
    session.hub.results.seen(session.id)
    return remarks


async def _close_earlier(session: Session, result: Result) -> list[str]:
    """The tasks that this one built on are merged with it, unless they have gone on since."""
    remarks = []
    for id, merged in result.inherited.items():
        session.isolation.worktree.mark_merged(id)
        with suppress(LcError):  # It has been deleted.
            earlier = await session.hub.find(id, session.scope.caller)
            if earlier.family.active or not earlier.isolation.present:
                continue
            with earlier.used():
                now = await earlier.isolation.result()
                if not by_path([*(change.reverse() for change in merged), *now.own]):
                    remarks.append(f"The work of {earlier.label}, which it built on, is merged with it.")
                    remarks += await _close(earlier, now, None)
    return remarks


def _report(session: Session, result: Result, restored: Restored, dry_run: bool) -> Merged:
    names, plan, worktree = session.isolation.names, restored.plan, session.isolation.worktree
    files = [] if restored.refused else names({change.path for change in result.changes} & plan.wanted.keys())
    failed = [f"{names([path])[0]}: {why}" for path, why in restored.failures.items()]
    failed += [f"{name}: it is unreadable or too large" for name in names(plan.lost)]
    if restored.refused:
        heading = f"Cannot merge {session.label}, so nothing was changed."
    else:
        verb = "Would merge" if dry_run else "Merged part of" if failed else "Merged"
        heading = f"{verb} {session.label} into {worktree.checkout}."
    lines = [heading, *(f"  {name}" for name in abridged(files))]
    for title, listed in (
        (_CONFLICTS if restored.refused else _MARKED.format(session.id), names(plan.conflicts)),
        ("These could not be written:", failed),
    ):
        lines += [title, *(f"  {name}" for name in abridged(listed))] if listed else []
    if restored.refused and plan.conflicts:
        lines.append(f"`lc merge --markers {session.id}` merges anyway, and leaves these for you to settle.")
    if restored.refused or failed:
        lines.append(f"The task's files are in {worktree.root}.")
    return {
        "done": not (restored.refused or failed or dry_run),
        "files": files[:MAX_FILES],
        "conflicts": names(plan.conflicts)[:MAX_FILES],
        "failed": failed[:MAX_FILES],
        "text": "\n".join(lines),
    }
