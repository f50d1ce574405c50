"""/remember, /memories and /forget: notes that the model is given in later sessions too."""

import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from lc_daemon.plugin_api import Command, Context, LcError, Say, UsageError, UserMessage, hook

MAX_MEMORIES = 200  # That apply to one project.
MAX_LENGTH = 1000
HEADING = "The user asked you to remember:"
_FILLER = (
    "a an and are as at be but by can do for from how i if in is it me my not of on or our please should "
    "so that the this to use was we what when where which why with you your"
)


class Settings(Struct, forbid_unknown_fields=True):
    relevance: bool = False
    limit: Annotated[int, msgspec.Meta(ge=0)] = 5


class Memory(Struct, frozen=True):
    id: int
    text: str
    project: str | None = None  # None: it holds everywhere.


class Notebook(Struct, frozen=True):
    last_id: int = 0  # Never used again, since sessions know memories by their numbers.
    memories: tuple[Memory, ...] = ()


@hook
def lc_commands() -> list[Command]:
    return [
        Command("remember", "Keep a note for later sessions", remember, "[--global] TEXT", replaceable=True),
        Command("memories", "List what is remembered", memories, "[WORDS]", replaceable=True),
        Command("forget", "Drop a memory", forget, "NUMBER | TEXT", replaceable=True),
    ]


@hook
def lc_system_prompt(context: Context) -> str | None:
    mine = _here(context)
    told = [] if mine and context.settings("memory", Settings).relevance else mine
    _note_told(context, {memory.id for memory in told})
    return _listing(told) if told else None


@hook
def lc_news(context: Context) -> str | None:
    """The system prompt must stay as it is, so what has changed since it was written is news."""
    mine, told = _here(context), set(context.host.load("memory") or ())
    if not (mine or told):
        return None
    settings, gone = context.settings("memory", Settings), told - {memory.id for memory in mine}
    due = ranked(mine, _new_input(context))[: settings.limit] if settings.relevance else mine
    fresh = [memory for memory in due if memory.id not in told]
    _note_told(context, told - gone | {memory.id for memory in fresh})
    parts = [f"The user has withdrawn memory {id}." for id in sorted(gone)]
    return "\n".join([*parts, _listing(fresh)] if fresh else parts)


async def remember(arguments: str, context: Context) -> Say:
    words = arguments.split()
    everywhere = words[:1] == ["--global"]
    text = " ".join(words[everywhere:])
    if not 0 < len(text) <= MAX_LENGTH:
        raise UsageError(f"Say /remember [--global] TEXT, with at most {MAX_LENGTH:,} characters.")
    book, mine = _read(context), _here(context)
    memory = Memory(book.last_id + 1, text, None if everywhere else _project(context.root))
    for old in mine:
        if old.text == text and old.project in (None, memory.project):
            return Say(f"That is memory {old.id} already.")
    if len(mine) >= MAX_MEMORIES:
        raise UsageError(f"There are {MAX_MEMORIES} memories here already. Drop some with /forget.")
    _write(context, Notebook(memory.id, (*book.memories, memory)))
    return Say(f"Remembered as {memory.id}, for {'every' if everywhere else 'this'} project.")


async def memories(words: str, context: Context) -> Say:
    found = ranked(_here(context), words) if words else _here(context)
    lines = [f"{each.id}. {each.text}{'' if each.project else ' (global)'}" for each in found]
    return Say("\n".join(lines) or ("No memory matches." if words else "Nothing is remembered here."))


async def forget(which: str, context: Context) -> Say:
    if not which:
        raise UsageError("Say /forget NUMBER, or a part of the memory's text. See /memories.")
    found = [
        memory
        for memory in _here(context)
        if (which == str(memory.id) if which.isdigit() else which.casefold() in memory.text.casefold())
    ]
    if len(found) != 1:
        raise UsageError(f"That matches {len(found)} memories. Give one's number: see /memories.")
    book = _read(context)
    _write(context, Notebook(book.last_id, tuple(each for each in book.memories if each != found[0])))
    return Say(f"Forgot: {found[0].text}")


def ranked(memories: Sequence[Memory], query: str) -> list[Memory]:
    """Those that share a word with `query`, best first. A rare word counts for more, a long text for less."""
    if not (wanted := _terms(query[:20_000])):
        return []
    terms = {memory: _terms(memory.text) for memory in memories}
    holders = Counter(term for each in terms.values() for term in each)
    scores = {
        memory: sum(math.log(1 + len(terms) / holders[term]) for term in own & wanted)
        / math.log(2 + len(own))
        for memory, own in terms.items()
    }
    return sorted(filter(scores.get, scores), key=lambda memory: (-scores[memory], -memory.id))


def _terms(text: str) -> set[str]:
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))  # Accents do not count.
    # Chinese and Japanese have no spaces, so there each character is a word.
    words = set(re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", text.casefold())) - set(_FILLER.split())
    return {re.sub(r"(?<=\w{3})(ing|ed|es|e|s)$", "", word) for word in words}


def _new_input(context: Context) -> str:
    latest = takewhile(
        lambda message: isinstance(message, UserMessage), reversed(context.host.conversation())
    )
    return " ".join(each.text for each in latest if not each.text.startswith("<system-reminder>"))


def _listing(memories: Sequence[Memory]) -> str:
    return "\n".join([HEADING, *(f"{memory.id}. {memory.text}" for memory in memories)])


def _note_told(context: Context, ids: set[int]) -> None:
    if sorted(ids) != (context.host.load("memory") or []):
        context.host.store("memory", sorted(ids))


def _here(context: Context) -> list[Memory]:
    return [memory for memory in _read(context).memories if memory.project in (None, _project(context.root))]


@lru_cache(maxsize=64)
def _project(root: Path) -> str:
    """A worktree shares the memories of its checkout."""
    link = (root / ".git").read_text(errors="replace") if (root / ".git").is_file() else ""
    found = re.match(r"gitdir: (/.*)/\.git/worktrees/", link)
    return found[1] if found else os.fsencode(root).decode(errors="replace")


def _read(context: Context) -> Notebook:
    path = context.host.folder("memory") / "memories.json"
    try:
        status = path.stat()
        return _parsed(path, (status.st_ino, status.st_mtime_ns, status.st_size))
    except FileNotFoundError:
        return Notebook()
    except (OSError, msgspec.MsgspecError) as error:
        raise LcError(f"{path} cannot be read: {error}. Mend it, or delete it.") from None


@lru_cache(maxsize=1)
def _parsed(path: Path, version: object) -> Notebook:
    return msgspec.json.decode(path.read_text("utf-8-sig", errors="replace"), type=Notebook)


def _write(context: Context, book: Notebook) -> None:
    folder = context.host.folder("memory")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with open(folder / "draft", "wb") as draft:
            draft.write(msgspec.json.format(msgspec.json.encode(book)))
            draft.flush()
            os.fsync(draft.fileno())
        os.replace(draft.name, folder / "memories.json")
    except OSError as error:
        raise LcError(f"The memories cannot be saved in {folder}: {error.strerror}.") from None
