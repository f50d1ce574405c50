"""A file's text as it is, as the model is shown it, and as it is compared."""

import re
import unicodedata
from codecs import BOM_UTF8

from lc_daemon.errors import ToolError
from lc_daemon.workspace.diffs import is_binary

BOM = "\ufeff"

_UNPRINTABLE = re.compile("[\0-\b\v-\x1f\x7f-\x9f\udc80-\udcff]")
STAND_INS = re.compile("[\u2400-\u241f\ufffd]")
_SPACES = " \t\n\xa0\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200C)))
_PLAIN = {"'": "‘’‚‛′", '"': "“”„‟″", "-": "‐‑‒–—―−", "...": "…", "": _SPACES}


def decode(data: bytes) -> tuple[str, str]:
    """The byte order mark, if any, and the text. Bytes that are not UTF-8 survive `encode`."""
    if is_binary(data):  # One character can match in UTF-16, and what replaced it would ruin the rest.
        raise ToolError("The file is binary, or text that is not UTF-8. Use a command.")
    text = data.decode(errors="surrogateescape")
    return (BOM, text[1:]) if text.startswith(BOM) else ("", text)


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def in_style_of(old: bytes, new: bytes) -> bytes:
    """`new` with the byte order mark and the CRLF endings of `old`, since the model is shown neither."""
    if b"\r" not in new and old.count(b"\r\n") * 2 > old.count(b"\n"):
        new = new.replace(b"\n", b"\r\n")
    return BOM_UTF8 + new.removeprefix(BOM_UTF8) if new and old.startswith(BOM_UTF8) else new


def split(text: str) -> list[str]:
    """Lines with their endings. `str.splitlines` would also break at form feeds and the like."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def ending(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n" if line.endswith("\n") else ""


def bare(line: str) -> str:
    return line.removesuffix(ending(line))


def shown(text: str) -> str:
    """With a visible stand-in, one for one, for each control character and each byte that is not UTF-8."""
    return _UNPRINTABLE.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", text)


def squeeze(text: str) -> str:
    """What is left without whitespace, with typographic punctuation made plain and accents set apart."""
    text = shown(text.replace("\r", "").replace("␍", ""))
    if text.isascii():
        return text.replace(" ", "").replace("\t", "").replace("\n", "")
    for plain, typographic in _PLAIN.items():
        for character in typographic:
            text = text.replace(character, plain)
    return unicodedata.normalize("NFD", text)


def reach(text: str, count: int) -> int:
    """The length of the shortest start of `text` that squeezes to `count` characters or more."""
    at, step = 0, 1 << 16
    while count > 0 and at < len(text):
        passed = len(squeeze(text[at : at + step]))
        if passed < count or step == 1:
            at, count = at + step, count - passed
        else:
            step //= 16
    return min(at, len(text))


def words(text: str) -> list[str]:
    """Equal for two texts whose whitespace differs only where it parts no word. A lone CR is no space."""
    return re.findall(r"\w+|␍", shown(unicodedata.normalize("NFC", text).replace("\r\n", "\n")))
