"""Works out how to make a list of changes to files that others may have changed since.

Undo is this with a run's changes reversed, and redo with the undo's. Nothing here writes to a workspace.
"""

import os
import stat
import tempfile
from collections import defaultdict
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import trio
from msgspec.structs import replace

from lc_daemon.workspace.checkpoints.entries import Change, Entry, ancestors, same, within
from lc_daemon.workspace.checkpoints.store import Store
from lc_daemon.workspace.git import GitError

Tree = dict[bytes, Entry | None]


@dataclass
class Plan:
    now: Tree
    wanted: Tree = field(default_factory=dict)  # Only what differs from `now`.
    conflicts: set[bytes] = field(default_factory=set)  # Someone else has changed the same part.
    doubts: set[bytes] = field(default_factory=set)  # The change may be someone else's.
    lost: set[bytes] = field(default_factory=set)  # No snapshot has what should stand there.
    caches: set[bytes] = field(default_factory=set)  # To be removed whole, and not to be mentioned.

    def result(self, path: bytes) -> Entry | None:
        return self.wanted.get(path, self.now.get(path))


async def plan_merge(store: Store, changes: Mapping[bytes, list[Change]], now: Tree, *, force: bool) -> Plan:
    """`force` makes doubtful changes too, and settles a conflict in favour of `changes`."""
    plan = Plan(now)
    entries = [e for steps in changes.values() for s in steps for e in (s.before, s.after) if e]
    files = [entry for entry in entries if not entry.is_folder]
    stored = await store.sizes({entry.oid for entry in files if entry.oid})
    by_stamp = {entry.stamp: entry.oid for entry in files if entry.oid and entry.stamp}

    def completed(step: Change) -> Change:
        """A file that was not saved may have been since, in the place that its folder was moved to."""
        if step.after and not step.after.oid and (oid := by_stamp.get(step.after.stamp)):
            return replace(step, after=replace(step.after, oid=oid))
        return step

    def is_saved(entry: Entry | None) -> bool:
        return entry is None or (entry.oid is not None and (entry.is_folder or entry.oid in stored))

    for path, steps in changes.items():
        result = now[path]
        if all(step.is_of_cache for step in steps):
            if result and result.is_folder and steps[-1].sure and not steps[-1].after:
                plan.caches.add(path)
            continue
        for step in map(completed, steps):
            if same(result, step.after):
                continue
            # What would be overwritten must be saved too, or there would be no way back.
            unsaved = result and (result.oid is None or (result.is_folder and not is_saved(step.before)))
            if unsaved or not is_saved(step.after):
                plan.lost.add(path)
            elif not step.sure and not force:
                plan.doubts.add(path)
            elif same(result, step.before):
                result = step.after
            elif is_saved(step.before) and (merged := await _merge(store, path, step, result)):
                result = merged
            elif force:
                result = step.after
            else:
                plan.conflicts.add(path)
        if not same(result, now[path]) and path not in plan.conflicts:
            plan.wanted[path] = result
    left_out = {entry.stamp for entry in entries if entry.is_left_out}
    await trio.to_thread.run_sync(_fit_together, plan, bytes(store.root), left_out)
    return plan


def _fit_together(plan: Plan, root: bytes, left_out: Container[int]) -> None:
    """So far each path was planned alone."""
    _keep_moved_folders(plan, left_out)
    _keep_occupied_folders(plan)
    _keep_repositories_whole(plan, root)
    _keep_occupied_folders(plan)  # A repository that stays keeps the folders around it.
    _drop_blocked_paths(plan)


async def _merge(store: Store, path: bytes, change: Change, ours: Entry | None) -> Entry | None:
    """The three-way merge of one file's mode and lines, or None if there is a conflict."""
    base, theirs = change.before, change.after
    if not (base and ours and theirs) or len({stat.S_IFMT(e.mode) for e in (base, ours, theirs)}) > 1:
        return None
    if len({base.mode, ours.mode, theirs.mode}) == 3:
        return None
    mode = theirs.mode if ours.mode == base.mode else ours.mode
    if ours.is_folder or theirs.oid in (base.oid, ours.oid):
        return Entry(mode, ours.size, ours.oid, 0, theirs.linked)
    if ours.oid == base.oid:
        return Entry(mode, theirs.size, theirs.oid, 0, theirs.linked)
    if not ours.is_file or b"/.git/" in path:
        return None
    merged = await merge_lines(store, ours, base, theirs, markers=False)
    return None if merged is None else Entry(mode, len(merged), store.put(merged), 0, theirs.linked)


async def merge_lines(
    store: Store, ours: Entry, base: Entry | None, theirs: Entry, *, markers: bool
) -> bytes | None:
    """None if they are not text, or if they conflict and `markers` may not show where."""
    sides = {"checkout": ours, "base": base, "task": theirs}
    with tempfile.TemporaryDirectory(dir=store.folder) as folder, suppress(GitError):
        for name, side in sides.items():
            content = [content async for content in store.read([side] if side else [])]
            Path(folder, name).write_bytes(b"".join(content))
        labels, files = (f"-L{name}" for name in sides), (Path(folder, name) for name in sides)
        # Its exit code is the number of conflicts.
        return await store.git("merge-file", "--stdout", *labels, *files, ok=range(128 if markers else 1))
    return None


def _keep_moved_folders(plan: Plan, left_out: Container[int]) -> None:
    """After `mv build kept`, the files in `kept` seem new, yet are the only copy. `left_out` is inodes."""
    for folder, now in plan.now.items():
        doomed = now and now.is_folder and now.stamp in left_out and not plan.result(folder)
        # A new folder may get the inode of a deleted one, but a move sets these two times apart.
        if doomed and (found := os.lstat(folder)).st_ctime_ns != found.st_mtime_ns:
            plan.wanted = {path: entry for path, entry in plan.wanted.items() if not within(path, folder)}
            plan.lost.add(folder)


def _keep_occupied_folders(plan: Plan) -> None:
    """A folder goes only if all that is in it goes."""
    for path in sorted(plan.wanted, reverse=True):
        now, wanted = plan.now[path], plan.wanted[path]
        if now and now.is_folder and not (wanted and wanted.is_folder):
            children = (
                path + b"/" + name for name in (os.listdir(path) if os.access(path, os.R_OK) else [b"?"])
            )
            if any(plan.wanted.get(child, child not in plan.caches) for child in children):
                del plan.wanted[path]
                if wanted or path.endswith(b"/.git"):
                    plan.conflicts.add(path)


def _keep_repositories_whole(plan: Plan, root: bytes) -> None:
    """Half of a change to a nested repository's `.git` would break it, so it gets all or none."""
    members = defaultdict(list)
    for path in plan.now:
        outer, separator, _ = (path + b"/").partition(b"/.git/")
        if separator and outer != root and within(outer, root):
            members[outer + b"/.git"].append(path)
    for repository, paths in members.items():
        troubles = [
            found for found in (plan.conflicts, plan.doubts, plan.lost) if not found.isdisjoint(paths)
        ]
        if troubles or _was_built_on(repository, plan):
            for path in paths:
                plan.wanted.pop(path, None)
            for found in troubles:
                found.difference_update(paths)
            (plan.doubts if troubles and troubles[0] is plan.doubts else plan.lost).add(repository)


def _was_built_on(repository: bytes, plan: Plan) -> bool:
    """Whether someone has since made a branch or a tag, which may need objects that the plan removes."""
    doomed = [p for p, wanted in plan.wanted.items() if not wanted and within(p, repository + b"/objects")]
    if not doomed:
        return False
    refs = (folder + b"/" + name for folder, _, names in os.walk(repository + b"/refs") for name in names)
    others = [
        ref for ref in (*refs, repository + b"/packed-refs") if ref not in plan.now and os.path.exists(ref)
    ]
    oldest = min(os.lstat(path).st_mtime for path in doomed)
    return any(os.stat(ref).st_mtime >= oldest for ref in others)


def _drop_blocked_paths(plan: Plan) -> None:
    """Nothing is written through a link, or into what has become a file."""
    open_folders = set()
    for path in sorted(path for path, wanted in plan.wanted.items() if wanted):
        for folder in reversed(list(ancestors(path))):
            if folder in open_folders:
                continue
            if folder in plan.now:
                blocked = bool((entry := plan.result(folder)) and not entry.is_folder)
            else:
                blocked = os.path.islink(folder) or os.path.isfile(folder)
            if blocked:
                del plan.wanted[path]
                plan.conflicts.add(path)
                break
            open_folders.add(folder)
