"""Reads the commonest command lines without argparse, whose loading would be a tenth of `lc ask`."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def plain_ask(argv: list[str]) -> Namespace | None:
    """The arguments, if this is `ask` with only a prompt and switches. All else is left to argparse."""
    if argv[:1] == ["ask"]:
        argv = argv[1:]
    elif not argv or argv[0].startswith("-") or len(argv[0].split()) < 2:
        return None
    from lc_client.cli.ask import add_ask

    add_ask(cast("ArgumentParser", declared := _Declared()))
    values = declared.defaults | {"prompt": [word for word in argv if not word.startswith("-")]}
    for word in argv:
        if word in declared.switches:
            values |= declared.switches[word]
        elif word.startswith("-"):
            return None
    return cast("Namespace", SimpleNamespace(**values))


class _Declared:
    """Stands in for a parser, so that the options are written only once."""

    def __init__(self) -> None:
        self.defaults: dict[str, Any] = {}
        self.switches: dict[str, dict[str, Any]] = {}

    def add_argument(self, *names: str, action: str = "store", **options: Any) -> None:
        dest = options.get("dest", names[-1].lstrip("-").replace("-", "_"))
        self.defaults.setdefault(dest, options.get("default", False if action == "store_true" else None))
        if action in ("store_true", "store_const"):
            self.switches |= {name: {dest: options.get("const", True)} for name in names}

    def set_defaults(self, **defaults: Any) -> None:
        self.defaults |= defaults
