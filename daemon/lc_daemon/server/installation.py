"""Notices that the code on disk is no longer the code that is running."""

import os
import sys

import trio


class Installation:
    def __init__(self) -> None:
        ours = (module for name, module in sys.modules.items() if name.startswith(("lc_daemon", "lc_shared")))
        # The folder of libraries changes when one is upgraded, or a plugin is added or removed.
        libraries = os.path.dirname(os.path.dirname(trio.__file__))
        files = [module.__file__ for module in ours if module.__file__]
        # Every client's hello asks. Only in a checkout can one file change and leave the others alone.
        installed = files[0].startswith(f"{libraries}/")
        self._paths = [libraries, *(files[:1] if installed else files)]
        self._stamps = self._look()

    def changed(self) -> bool:
        return self._look() != self._stamps

    def _look(self) -> list[tuple[int, int]] | None:
        try:
            return [(found.st_mtime_ns, found.st_ino) for found in map(os.stat, self._paths)]
        except OSError:
            return None
