"""The few commands that only read, and so can run unasked where there is no sandbox.

git is not among them: a repository's own settings can make even `git status` run a program.
"""

import os
import re
import shutil
from pathlib import Path

from lc_daemon.caller import Caller
from lc_daemon.workspace.command_line import Command, parse
from lc_daemon.workspace.programs import is_editable

# Each program, with the options that make it neither write, nor recurse, nor open a file that is not named.
_OPTIONS = {
    "cat": r"-[Abns]+",
    "echo": r"-[en]+",
    "grep": r"-[cEFhHilnoqsvwx]+|-[ABCm]\d*",
    "head": r"-[cn]?\d*",
    "ls": r"-[1aAdFhlrSt]+",
    "pwd": r"-[LP]",
    "tail": r"-[cn]?\d*",
    "true": r"-",
    "wc": r"-[clmw]+",
}


def files_read(command_line: str, caller: Caller, root: Path) -> list[Path] | None:
    """All that the line could read, if reading is all that it does."""
    line = parse(command_line)
    if not line.understood or not all(_only_reads(command, caller, root) for command in line.commands):
        return None
    operands = (word.text for command in line.commands if command[0].text != "echo" for word in command[1:])
    return [Path(os.path.realpath(caller.cwd / operand)) for operand in operands]


def _only_reads(command: Command, caller: Caller, root: Path) -> bool:
    program, *arguments = (word.text for word in command)
    if program not in _OPTIONS or not all(word.literal for word in command):
        return False
    # A program of that name in the workspace is code that the model could have edited.
    folders = (os.path.join(caller.cwd, folder) for folder in os.get_exec_path(caller.env))
    found = shutil.which(program, path=os.pathsep.join(folders))
    if not found or is_editable(found, root):
        return False
    return all(re.fullmatch(_OPTIONS[program], word) for word in arguments if word.startswith("-"))
