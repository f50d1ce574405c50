"""The world of the client that asked, which stands in for the daemon's own everywhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from lc_shared import folders

_path = lru_cache(16)(Path)  # Each step asks for the home folder several times.


@dataclass(frozen=True, slots=True)
class Caller:
    """Kept in memory only, since it holds keys."""

    cwd: Path
    env: Mapping[str, str] = field(repr=False)
    umask: int = 0o022
    base_url: str | None = field(default=None, repr=False)  # From --base-url.
    api_key: str | None = field(default=None, repr=False)  # From --api-key. "" means: send none.
    key_model: str | None = None  # The model that `api_key` came with. No other provider is sent it.

    @property
    def home(self) -> Path:
        return _path(folders.home(self.env))

    @property
    def config_folder(self) -> Path:
        return Path(folders.config_folder(self.env))

    @property
    def cache_folder(self) -> Path:
        return Path(folders.cache_folder(self.env))

    def expand(self, text: str) -> str:
        """With the caller's home folder for a leading `~`. `os.path.expanduser` would take the daemon's."""
        return folders.home(self.env) + text[1:] if text == "~" or text.startswith("~/") else text
