"""What a paste can be besides text: files that were dropped on the terminal, or an image."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from urllib.parse import unquote

from lc_client.errors import ClientError

LONGEST_DROP = 8000
CLIPBOARD_SECONDS = 5

# Each prints the clipboard's image as a PNG, but for osascript, which prints it in hexadecimal.
_READERS = (
    ("wl-paste", "--no-newline", "--type", "image/png"),
    ("xclip", "-selection", "clipboard", "-target", "image/png", "-out"),
    ("osascript", "-e", "the clipboard as «class PNGf»"),
)


def dropped_files(pasted: str) -> list[str]:
    """The files that `pasted` names, if it is nothing else. A word without a slash is only a word."""
    return files_named(pasted) if len(pasted) <= LONGEST_DROP and "/" in pasted else []


def files_named(text: str) -> list[str]:
    """Terminals and people quote paths in several ways."""
    try:
        words = shlex.split(text)
    except ValueError:
        words = []
    for names in (text.strip().splitlines(), words):
        paths = [
            unquote(name[7:]) if name.startswith("file://") else os.path.expanduser(name) for name in names
        ]
        if paths and all(map(os.path.isfile, paths)):
            return [os.path.abspath(path) for path in paths]
    return []


def clipboard_image() -> bytes:
    readers = [reader for reader in _READERS if shutil.which(reader[0])]
    if not readers:
        raise ClientError("To paste an image, install wl-clipboard or xclip. Or paste the image's path.")
    for reader in readers:
        try:
            data = subprocess.run(reader, input=b"", capture_output=True, timeout=CLIPBOARD_SECONDS).stdout
        except (OSError, subprocess.TimeoutExpired):
            continue
        if data.startswith(opening := "«data PNGf".encode()):
            data = bytes.fromhex(data.removeprefix(opening).decode().rstrip("»\n"))
        if data.startswith(b"\x89PNG"):
            return data
    raise ClientError("There is no image on the clipboard.")
