"""The `lc` command: runs what was asked for, and turns its errors into a line and an exit code."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from lc_client.cli.shortcut import plain_ask
from lc_client.errors import ClientError, Disconnected
from lc_shared import errors

if TYPE_CHECKING:
    from argparse import Namespace


def main() -> NoReturn:
    code = run(sys.argv[1:])
    if "coverage" in sys.modules:
        sys.exit(code)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)  # Tearing the interpreter down would take a tenth of `lc ask`.


def run(argv: list[str]) -> int:
    # A stream is None if it was closed, and the daemon's socket would then take its number.
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or open(os.devnull, "w")  # noqa: SIM115
        stream.reconfigure(errors="replace")
        setattr(sys, name, stream)
    try:
        args = parse(argv)
        code = int(args.run(args))
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        return 141
    except (ClientError, OSError) as error:
        from lc_client.cli.output import warn

        with suppress(OSError):  # The terminal may be what failed.
            warn(str(error))
        if isinstance(error, ClientError) and error.code in (errors.USAGE, errors.NO_MODEL):
            return 2
        return 3 if isinstance(error, Disconnected) else 1
    except KeyboardInterrupt:
        return 130


def parse(argv: list[str]) -> Namespace:
    if args := plain_ask(argv):
        return args
    from lc_client.cli import parsers

    return parsers.parse(argv)
