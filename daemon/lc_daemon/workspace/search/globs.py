"""Glob patterns. ripgrep's own would bring back ignored files, and git's have no braces."""

import re

from lc_daemon.errors import ToolError

_MAX_LENGTH = 1000
_MAX_ALTERNATIVES = 64
_MAX_DEEP_STARS = 4
_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+[^\]]*\]|.", re.DOTALL)


class Glob:
    """`*`, `?`, `[a-z]`, `{a,b}` and `**`. With no `/` it matches at any depth; a leading `!` inverts it."""

    def __init__(self, pattern: str) -> None:
        self._inverted = pattern.startswith("!")
        alternatives = _expand(pattern.removeprefix("!")) if len(pattern) <= _MAX_LENGTH else []
        if not alternatives or any(one.count("**") > _MAX_DEEP_STARS for one in alternatives):
            raise ToolError("The glob is too complex. Use a simpler one.")
        try:
            self._regex = re.compile("|".join(map(_translate, alternatives)), re.DOTALL)
        except re.error as error:
            raise ToolError(f"The glob {pattern} is not valid: {error.msg}.") from None
        # What the files' own names must match, where that is plain. It lets the search skip the others.
        names = [one.rpartition("/")[2] for one in alternatives]
        plain = all(re.fullmatch(r"[\w.*?-]+", name, re.ASCII) and "**" not in name for name in names)
        self.names = names if plain and not self._inverted else []

    def matches(self, path: str) -> bool:
        return bool(self._regex.fullmatch(path)) != self._inverted


def split_folder(pattern: str) -> tuple[str, str]:
    """The folder that `pattern` starts with, and the pattern from there on."""
    if found := re.match(r"(?!!)([^*?\[{\\]*/)(.*)", pattern, re.DOTALL):
        return found[1], f"./{found[2] or '**'}"
    return "", pattern


def _expand(pattern: str) -> list[str]:
    """Models also write `*.c,*.h`, with no braces."""
    pending, done = [pattern], []
    while pending:
        one = pending.pop()
        if braces := re.search(r"(?<!\\)\{([^{}]*,[^{}]*)\}", one):
            pending += [
                one[: braces.start()] + option + one[braces.end() :] for option in braces[1].split(",")
            ]
        else:
            done += re.split(r", ?(?=\*)", one)
        if len(pending) + len(done) > _MAX_ALTERNATIVES:
            raise ToolError(f"The glob has over {_MAX_ALTERNATIVES} alternatives. Use a simpler one.")
    return done


def _translate(pattern: str) -> str:
    pattern = f"{pattern}**" if pattern.endswith("/") else pattern
    *folders, name = (re.sub(r"^\.?/", "", pattern) if "/" in pattern else f"**/{pattern}").split("/")
    above = "".join("(?:.*/)?" if folder == "**" else f"{_segment(folder)}/" for folder in folders)
    return above + (".*" if name == "**" else _segment(name))


def _segment(segment: str) -> str:
    runs = [""]  # What stands between the stars.
    for token in _TOKEN.findall(segment):
        if token == "*":
            runs.append("")
        elif token[0] == "[" and len(token) > 2:
            members = re.sub(r"[\\\[&~|]", r"\\\g<0>", token[1:-1])
            choice = f"[^/{members[1:]}]" if members[0] in "!^" else f"[{members}]"
            runs[-1] += f"(?:{choice}|{re.escape(token)})"  # Web frameworks name folders like `[id]`.
        else:
            runs[-1] += "[^/]" if token == "?" else re.escape(token[-1])
    # Each inner star takes the least that it can and never gives it back, so no pattern takes for ever.
    inner = "".join(f"(?>[^/]*?{run})" for run in runs[1:-1])
    return runs[0] + inner + (f"[^/]*{runs[-1]}" if runs[1:] else "")
