"""Finds the command that was asked for, and loads that one alone."""

import argparse
import os
from typing import Any, NoReturn

from lc_client.cli.catalogue import COMMANDS
from lc_shared import __version__
from lc_shared.text import plain

_OTHER_SPELLINGS = {("--init",): ["config", "init"], ("--mode", "rpc"): ["rpc"], ("--mode=rpc",): ["rpc"]}


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"formatter_class": _Formatter, "allow_abbrev": False, **options})

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {plain(message)}. See `{self.prog} --help`.\n")


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # argparse makes one for each argument. Left to find the width, it imports shutil, which is slow.
        super().__init__(
            prog, width=min(os.get_terminal_size(1).columns or 80, 102) - 2 if os.isatty(1) else 100
        )


def parse(argv: list[str]) -> argparse.Namespace:
    for spelling, meaning in _OTHER_SPELLINGS.items():
        if tuple(argv[: len(spelling)]) == spelling:
            argv = meaning + argv[len(spelling) :]
    if argv[:1] == ["help"]:
        argv = [*argv[1:3], "--help"]
    if not argv or argv[0] not in COMMANDS:
        return _parse_bare(argv)
    parser = parser_for(argv[0])
    args, rest = parser.parse_known_args(argv[1:])
    # Options may stand between a prompt's words. That takes a slower parse, which subcommands cannot have.
    if rest and "--" not in argv and not parser._subparsers:
        return parser.parse_intermixed_args(argv[1:])
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return args


def _parse_bare(argv: list[str]) -> argparse.Namespace:
    """With no command: a prompt means `ask`, and none means the terminal."""
    if not {"-h", "--help", "-V", "--version"} & set(argv):
        parser = parser_for("ask")
        parser.prog = "lc"
        asking, rest = parser.parse_known_intermixed_args(argv)
        words = " ".join(asking.prompt).split()
        if words and not asking.print:
            from lc_client.cli.mistakes import mistake

            if said := mistake(asking.prompt):
                parser.exit(2, f"lc: {said}\n")
        if rest:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        if asking.print or words:
            return asking
    return main_parser().parse_args(argv)


def parser_for(name: str) -> Parser:
    module, summary = COMMANDS[name]
    parser = Parser(prog=f"lc {name}", description=f"{summary}.")
    # __import__, because importlib is one more module to load.
    getattr(__import__(f"lc_client.cli.{module}", fromlist=["_"]), f"add_{name}")(parser)
    return parser


def main_parser() -> Parser:
    from lc_client.cli.interactive import add_interactive

    parser = Parser(prog="lc", usage="lc [options]\n       lc PROMPT...\n       lc COMMAND [arguments]")
    add_interactive(parser)
    parser.add_argument("-V", "--version", action="version", version=f"lc {__version__}")
    listing = "\n".join(f"  {name:<12}{summary}" for name, (_, summary) in COMMANDS.items())
    parser.description = f"A coding agent. With no command, an interactive session.\n\ncommands:\n{listing}"
    return parser
