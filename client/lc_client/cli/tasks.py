"""What background tasks leave behind: `merge`, and their results in the inbox."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from lc_client.cli.output import print_json, say, warn
from lc_client.cli.run_options import SESSION
from lc_client.client import Client
from lc_shared.text import some

if TYPE_CHECKING:
    from lc_shared.methods.tasks import Merged, TaskResult

ANSWER_LINES = 8
FILES_NAMED = 8


def add_merge(parser: ArgumentParser) -> None:
    parser.add_argument("sessions", nargs="+", metavar="S", help=SESSION)
    parser.add_argument("-n", "--dry-run", action="store_true", help="only say what would happen")
    parser.add_argument("--force", action="store_true", help="even if the task failed or was stopped")
    parser.add_argument("--markers", action="store_true", help="merge despite conflicts, and mark them")
    parser.add_argument("--json", action="store_true", help="print each result as a line of JSON")
    parser.set_defaults(run=merge)
    parser.epilog = """Only files change: not your index, stash or branch. `lc undo S` takes it back.
On a conflict nothing of that task is merged, and the exit code is 1.

examples:
  lc diff docs && lc merge docs
  lc merge docs tests parser"""


def merge(args: Namespace) -> int:
    with Client() as client:
        for session in args.sessions:
            result: Merged = client.call(
                "session.merge", session=session, force=args.force, markers=args.markers, dry_run=args.dry_run
            )
            troubled = bool(result["conflicts"] or result["failed"])
            if args.json:
                print_json(result)
            else:
                (warn if troubled else say)(result["text"])
            if troubled:
                return 1
    return 0


def described(result: TaskResult) -> str:
    """Enough to decide what to do with it."""
    id, files = result["session"], result["unmerged"]
    lines = [f"Session {result['name'] or id} in {result['cwd']}", f"[{result['outcome']}] {result['title']}"]
    answer = result["answer"].strip().splitlines()
    lines += [f"  {line}" for line in answer[:ANSWER_LINES] + ["..."] * (len(answer) > ANSWER_LINES)]
    if result["problem"]:
        lines.append(result["problem"])
    if result["passed"]:
        lines.append(f"Passed: {result['passed']}")
    if files:
        lines.append(f"Not merged: {some(files, FILES_NAMED)}")
    then = "resume" if result["outcome"] != "done" else "merge" if files else "diff"
    return "\n".join([*lines, f"Next: lc {'diff' if files else 'show'} {id}, lc {then} {id}"])
