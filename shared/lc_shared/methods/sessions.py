"""Opening sessions, sending them input and following them."""

from typing import NotRequired, TypedDict

from lc_shared.events import (
    Approval,
    Delivery,
    Entry,
    Input,
    Mode,
    Outcome,
    RunEnd,
    RunOptions,
    Setup,
    Status,
    Totals,
)
from lc_shared.methods import Here, Method, Nothing, OfSession


class Open(Here, total=False):
    session: str  # Without it, a new session. Nothing is stored until it has input.
    setup: Setup
    ephemeral: bool  # Never store it.


class SessionRow(TypedDict):
    id: str
    name: str | None
    cwd: str
    status: Status
    title: str  # The start of its first prompt.
    model: str | None
    updated: float
    outcome: Outcome | None
    queued: int
    cost: float | None
    activity: str  # What it is doing now, if it is running.
    parent: str | None
    worktree: str | None  # Its path, while a run is under way there or there is work to merge.
    after: str | None  # The session that it has still to follow.
    unseen: bool  # Its last run ended unwatched, and nobody has looked since.


class SessionInfo(SessionRow):
    permissions: Mode
    setup: Setup
    seq: int
    totals: Totals
    queue: list[Input]
    approvals: list[Approval]
    last_run: RunEnd | None
    started: float | None  # When the latest run began.


class Attachment(TypedDict):
    """A file by its path, or else by its content."""

    path: NotRequired[bytes]
    data: NotRequired[bytes]
    name: NotRequired[str]


class Send(Open):
    text: str
    delivery: NotRequired[Delivery]
    piped: NotRequired[str]  # Added to the text as it is: no slash command or @path is looked for in it.
    options: NotRequired[RunOptions]
    attachments: NotRequired[list[Attachment]]
    api_key: NotRequired[str]
    key_model: NotRequired[str]  # The model that the key was given for. No other provider is sent it.
    follow: NotRequired[bool]  # Subscribe first, so that no event is missed.


class Choice(TypedDict):
    label: str
    command: str  # What to send if the user picks it.
    current: NotRequired[bool]


class Sent(TypedDict):
    session: str
    input: int | None  # None: a slash command that started no run.
    output: NotRequired[str]  # What a slash command has to say, as plain text.
    choices: NotRequired[list[Choice]]
    switch: NotRequired[str]  # The session to go on in, after a fork for instance.


class Subscribe(OfSession, total=False):
    """With neither field, events start at the latest run."""

    since: int
    recent: int  # Start with this many of the last entries of the current branch.


class Resume(OfSession, total=False):
    setup: Setup
    options: RunOptions
    api_key: str
    key_model: str


class Wait(OfSession, total=False):
    timeout: float  # After this many seconds, return even though it is still running.


class Drop(OfSession):
    input: int


class Configure(OfSession):
    setup: Setup


class List(Here, total=False):
    all: bool


class Sessions(TypedDict):
    sessions: list[SessionRow]


class Remove(OfSession, total=False):
    force: bool


class Read(OfSession, total=False):
    since: int


class Page(TypedDict):
    session: str
    entries: list[Entry]
    more: bool  # Ask again, since the last of these.


class Listed(TypedDict):
    name: str
    description: str
    hint: NotRequired[str]


class Listing(TypedDict):
    items: list[Listed]


OPEN = Method("session.open", Open, SessionInfo)
SEND = Method("session.send", Send, Sent)
SUBSCRIBE = Method("session.subscribe", Subscribe, SessionInfo)
UNSUBSCRIBE = Method("session.unsubscribe", OfSession, SessionInfo)
INFO = Method("session.info", OfSession, SessionInfo)
CONFIGURE = Method("session.configure", Configure, SessionInfo)
DROP = Method("session.drop", Drop, Nothing)
STOP = Method("session.stop", OfSession, SessionInfo)
WAIT = Method("session.wait", Wait, SessionInfo)
RESUME = Method("session.resume", Resume, SessionInfo)
REMOVE = Method("session.remove", Remove, Nothing)
READ = Method("session.read", Read, Page)
LIST = Method("session.list", List, Sessions)
RESUMABLE = Method("session.resumable", Here, Sessions)
SLASH_COMMANDS = Method("session.commands", OfSession, Listing)
TOOLS = Method("tools.list", Here, Listing)
