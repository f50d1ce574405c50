"""Keeping the values of secrets out of what commands print."""

import io
import os
import re
from collections.abc import Iterable

from lc_daemon.workspace.secrets import secrets_in
from lc_shared.text import plain

# A switch, a path or a reference to another variable: KEY_FILE=./key.pem, AUTH=true, TOKEN=$OTHER.
_NO_SECRET = re.compile(
    r"(?i:true|false|yes|no|on|off|none|0|1)?|\$\{\w+\}|\$[A-Z_]+|[.~]*(/[a-z0-9._-]+)+/?"
)
_ORDINARY = re.compile(r".{,7}|[A-Za-z][a-z]{,10}")
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]*PRIVATE KEY-----\n)(?:[\w+/=:, -]*\n){,4}?(?:[A-Za-z0-9+/=]+\n)+"
    r"|\A[A-Za-z0-9+/=\n]++(?=-----END [A-Z ]*PRIVATE KEY)"  # Its start has been cut off.
)


class Masker:
    def __init__(
        self, variables: Iterable[tuple[str, str]] = (), keys: Iterable[tuple[str, str]] = ()
    ) -> None:
        """Masks those `variables` that look secret, and all `keys`. Both are names with their values."""
        names: dict[str, str] = {}
        self._in_context: list[tuple[str, re.Pattern[str]]] = []
        found = [(name, secret) for name, value in variables for secret in secrets_in(name, value)]
        for name, secret in (*found, *keys):
            if _NO_SECRET.fullmatch(secret):
                continue
            lines = [line.strip() for line in secret.strip().splitlines()]
            names |= {line: name for line in lines if not _ORDINARY.fullmatch(line)}
            if len(lines) == 1 and lines[0] not in names:
                # To mask "postgres" or "1234" everywhere would garble code, so look at its neighbours.
                value = re.escape(lines[0])
                # Apart, each starts with fixed text, which is searched for ten times as fast.
                contexts = rf"""({re.escape(name)}["']? ?[=:] ?["']?){value}(?!\w)""", rf"(:){value}(?=@)"
                self._in_context += [(lines[0], re.compile(context)) for context in contexts]
        self._names = sorted(names.items(), key=lambda item: -len(item[0]))
        self._values = [os.fsencode(value) for value in names]

    def clean(self, data: bytes) -> str:
        """`data` as plain text without secrets."""
        # Colours go first, since `grep --color` puts them in the middle of a value.
        text = plain(io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace").read())  # Any line end is "\n".
        for value, name in self._names:
            text = text.replace(value, f"[masked {name}]")
        for value, context in self._in_context:
            if value in text:
                text = context.sub(r"\1[masked]", text)
        return _PRIVATE_KEY.sub(r"\1[masked]\n", text) if "PRIVATE KEY" in text else text

    def settled(self, data: bytes) -> int:
        """How much of `data` can be cleaned without knowing what follows it."""
        start = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        line = data[start:]
        whole = line.isascii() and line.decode().isprintable() and not self._in_context
        if whole and not any(
            line.endswith(value[:n]) for value in self._values for n in range(1, len(value))
        ):
            return len(data)
        return start

    @property
    def longest(self) -> int:
        """The most bytes of one secret that can lie on either side of a cut."""
        return max(map(len, self._values), default=0)
