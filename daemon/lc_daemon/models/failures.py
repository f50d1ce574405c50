"""Sorting what a provider reports into a few kinds. The status alone misleads, so the wording comes first."""

import email.utils
import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lc_daemon.errors import ModelError
from lc_shared.events import ErrorKind
from lc_shared.text import one_line, scrub

_WORDINGS: dict[ErrorKind, str] = {
    "quota": r"insufficient_quota|credit balance|insufficient (balance|credits)|billing_hard_limit"
    r"|specified (workspace )?api usage limits",
    "context_overflow": r"context.(length|window|size|limit)|(prompt|input) (is )?too long|reduce the length"
    r"|model token limit|maximum (prompt|model) length|input token count.{0,30}exceeds"
    r"|too_many_prompt_tokens|too large for model",
    "auth": r"(incorrect|invalid).(x-)?api.key|api key (not valid|expired)|authentication_error",
    "not_found": r"model_not_found|(not a valid|unknown|invalid) model|model.{0,99}not (exist|found)",
    "bad_request": r"requires --jinja|jinja exception|image input is not|(load|decode|process) image",
}
_STATUSES: dict[int, ErrorKind] = {
    401: "auth",
    402: "quota",
    403: "auth",
    404: "not_found",
    408: "network",
    409: "overloaded",
    413: "context_overflow",
    429: "rate_limit",
}
# An error inside a stream may come with a name in place of a status.
_NAMED_STATUSES = {"rate_limit": 429, "invalid_request": 400, "invalid_prompt": 400}


class Refusal(ModelError):
    """What a server answered in place of a reply."""

    def __init__(self, status: int | None, body: bytes, headers: Mapping[str, str] | None = None) -> None:
        self.text = body.decode(errors="replace")
        self.status = status or _status_within(self.text)
        try:
            message = _message(json.loads(self.text))
        except (ValueError, RecursionError):
            title = re.search(r"<title>([^<]*)</title>", self.text, re.IGNORECASE)
            message = title[1] if title else self.text
        message = one_line(scrub(message)) or "no reason given"
        # Not a standard header, but OpenAI's and Anthropic's own libraries put it before the status.
        self.should_retry = {"true": True, "false": False}.get((headers or {}).get("x-should-retry", ""))
        super().__init__(self._kind(), message, _retry_after(headers or {}, self.text))

    def _kind(self) -> ErrorKind:
        for kind, wording in _WORDINGS.items():
            if (kind == "quota" or self.status not in (401, 429)) and re.search(wording, self.text, re.I):
                return kind
        return _STATUSES.get(self.status, "overloaded" if self.status >= 500 else "bad_request")

    @property
    def window(self) -> int | None:
        """The size of the context window, if an overflow names it."""
        size = re.search(
            r'(?:"n_ctx": ?|maximum (?:context|prompt) length is |tokens > )(\d{3,9})', self.text
        )
        return int(size[1]) if size else None


def _status_within(text: str) -> int:
    code = re.search(r'"(?:status_code|code|status)": ?"?([45]\d\d)\b', text)
    if "tool_use_failed" in text:  # The model wrote a bad call, and may do better next time.
        return 500
    if code:
        return int(code[1])
    return next((status for name, status in _NAMED_STATUSES.items() if name in text), 500)


def _message(value: Any) -> str:
    match value:
        case str():
            return value
        case {"message": str(message), "metadata": {"raw": str(upstream)}}:
            return f"{message}: {upstream}"
        case [dict(only)]:
            return _message(only)
        case dict():
            for key in ("error", "message", "detail", "response"):
                if value.get(key):
                    return _message(value[key])
    return json.dumps(value)


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    """The longest of the waits that the server asks for."""
    waits = []
    number = r"\d{1,9}(?:\.\d+)?"
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(number, headers.get(name, "")):
            waits.append(float(headers[name]) * unit)
    with suppress(ValueError):
        date = email.utils.parsedate_to_datetime(headers.get("retry-after", ""))
        waits.append(max(0, date.timestamp() - time.time()))
    if delay := re.search(rf'"retryDelay": ?"({number})s"', text):
        waits.append(float(delay[1]))
    return max(waits, default=None)
