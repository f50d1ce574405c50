"""One server's settings: lc's own `[mcp.NAME]` table, or an entry of `.mcp.json`."""

import json
import re
from collections.abc import Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from lc_daemon.plugin_api import Context, UsageError

VARIABLE = "LCAGENT_MCP_SERVERS"  # More servers, for one client alone: how an editor passes its own.

Seconds = Annotated[float, Meta(gt=0)]
Text = str | int | float | bool  # People write PORT = 8080.


class Settings(Struct, frozen=True):
    command: str | list[str] = ""
    args: list[Text] = []
    env: dict[str, Text] = {}
    cwd: str = ""
    url: str = ""
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    headers: dict[str, Text] = {}
    bearer_token_env: str = ""
    tools: list[str] | None = None
    exclude_tools: list[str] = []
    disabled: bool = False
    enabled: bool = True  # How some other agents say it.
    timeout: Seconds = 300
    startup_timeout: Seconds = 120  # `npx` and `uvx` may have to download the server.
    wait: Annotated[float, Meta(ge=0)] = 10
    idle_seconds: Seconds = 600

    @property
    def words(self) -> list[Text]:
        return [*([self.command] if isinstance(self.command, str) else self.command), *self.args]

    @property
    def transport(self) -> str:
        return "stdio" if self.command else "sse" if self.type == "sse" else "http"

    @property
    def definition(self) -> str:
        """What a running server depends on. A new filter or timeout needs no restart."""
        named = sorted(self.env.items()), sorted(self.headers.items())
        return ascii((self.words, self.cwd, self.url, self.type, self.bearer_token_env, named))

    def offers(self, tool: str) -> bool:
        def among(patterns: list[str]) -> bool:
            return any(fnmatchcase(tool, pattern) for pattern in patterns)

        return (self.tools is None or among(self.tools)) and not among(self.exclude_tools)


def tables(context: Context) -> Mapping[str, Any]:
    """Each server's table by its name, unchecked."""
    try:
        extra = json.loads(context.env[VARIABLE])["mcpServers"] if context.env.get(VARIABLE) else {}
        return {**extra, **context.settings("mcp")}
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UsageError(f"{VARIABLE} must hold JSON with an `mcpServers` object.") from None


def parse(table: Any) -> Settings:
    try:
        settings = msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        raise UsageError(f"its settings are wrong: {str(error).replace('$.', '')}.") from None
    # Other agents keep keys of their own in `.mcp.json`, so only a near miss counts as a mistake.
    for key in table.keys() - Settings.__struct_fields__:
        for near in get_close_matches(key, Settings.__struct_fields__, 1, 0.7):
            raise UsageError(f"there is no setting `{key}`. Did you mean `{near}`?")
    if bool(settings.command) == bool(settings.url):
        raise UsageError("give it either `command` or `url`.")
    return settings


def expand(value: Text, env: Mapping[str, str]) -> str:
    """Fill in `${NAME}` and `${NAME:-default}`."""

    def fill(found: re.Match[str]) -> str:
        name, default = found.groups()
        if default is None and name not in env:
            raise UsageError(f"it needs the variable {name}, which is not set. Export it.")
        return env.get(name) or default or ""

    text = value if isinstance(value, str) else str(value).lower()
    return re.sub(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}", fill, text)
