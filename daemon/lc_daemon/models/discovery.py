"""Asking a server which models it has, and how large their windows really are."""

from typing import Any, NamedTuple

import httpx
import msgspec
import trio

from lc_daemon.models.connections import Connections
from lc_daemon.models.exchange import read_body
from lc_daemon.models.model import Model

ASK_SECONDS = 5
LOAD_SECONDS = 120
MAX_LISTING = 16 << 20
MAX_PAGES = 50
OLLAMA_DEFAULT = 4096
_WINDOW_FIELDS = (
    "max_input_tokens",
    "context_length",
    "context_window",
    "max_context_length",
    "max_model_len",
)


class ServerWindow(NamedTuple):
    tokens: int
    truncates: bool = False  # The server drops what does not fit, and says nothing.


class Discovery:
    """A server that does not answer is no error here: the request itself will say what is wrong."""

    def __init__(self, connections: Connections, model: Model) -> None:
        self._connections, self._model = connections, model

    async def models(self) -> dict[str, int | None] | None:
        """Each model's id, with its window if that is listed."""
        url = httpx.URL(self._model.url("models"))
        found: dict[str, int | None] = {}
        for _ in range(MAX_PAGES):
            if (listing := await self._ask(str(url))) is None:
                return None
            found |= {str(row["id"]): _listed_window(row) for row in _rows(listing, "data") if "id" in row}
            match listing:  # Anthropic's list comes in pages, of 20 unless more are asked for.
                case {"has_more": True, "last_id": str(last)} if last != url.params.get("after_id"):
                    url = url.copy_merge_params({"after_id": last, "limit": 1000})
                case _:
                    break
        return found

    async def window(self) -> ServerWindow | None:
        listed = await self.models()
        if listed is None:
            return None
        # A server with one model answers to any name.
        tokens = next(iter(listed.values())) if len(listed) == 1 else listed.get(self._model.id)
        if tokens or self._model.provider.catalogue:
            return ServerWindow(tokens) if tokens else None
        return await self._ollama() or await self._llama_cpp() or await self._lm_studio()

    async def _ollama(self) -> ServerWindow | None:
        """Ollama knows the size only once the model is loaded, which a request with no prompt does."""
        for load in (False, True):
            if load:
                body = msgspec.json.encode({"model": self._model.id, "stream": False})
                await self._ask(self._native("api/generate"), body, LOAD_SECONDS)
            loaded = await self._ask(self._native("api/ps"))
            if not (isinstance(loaded, dict) and "models" in loaded):
                return None
            for row in _rows(loaded, "models"):
                if row.get("name") in (self._model.id, f"{self._model.id}:latest"):
                    return ServerWindow(_size(row.get("context_length")) or OLLAMA_DEFAULT, truncates=True)
        return None  # Not one of its own: it passes the request on to a hosted model.

    async def _llama_cpp(self) -> ServerWindow | None:
        query = httpx.QueryParams(model=self._model.id)
        match await self._ask(self._native(f"props?{query}")):
            case {"default_generation_settings": {"n_ctx": int(tokens)}} if tokens > 0:
                return ServerWindow(tokens)
        return None

    async def _lm_studio(self) -> ServerWindow | None:
        for row in _rows(await self._ask(self._native("api/v0/models")), "data"):
            if row.get("id") == self._model.id and (tokens := _size(row.get("loaded_context_length"))):
                return ServerWindow(tokens)
        return None

    def _native(self, path: str) -> str:
        """A local server's own API lies beside its /v1."""
        root = self._model.provider.base_url.partition("?")[0].rstrip("/").removesuffix("/v1")
        return f"{root}/{path}"

    async def _ask(self, url: str, body: bytes | None = None, seconds: float = ASK_SECONDS) -> Any:
        with trio.move_on_after(seconds):
            try:
                async with self._connections.open(
                    self._model.route, url, self._model.headers, body
                ) as response:
                    content = await read_body(response, MAX_LISTING)
                return msgspec.json.decode(content) if response.status_code == 200 else None
            except (httpx.RequestError, OSError, ValueError, RecursionError):
                pass
        return None


def _rows(listing: Any, key: str) -> list[dict[str, Any]]:
    rows = listing.get(key) if isinstance(listing, dict) else listing
    return [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []


def _size(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def _listed_window(row: dict[str, Any]) -> int | None:
    meta = row.get("meta")
    sizes = [meta.get("n_ctx") if isinstance(meta, dict) else None, *map(row.get, _WINDOW_FIELDS)]
    return next(filter(None, map(_size, sizes)), None)
