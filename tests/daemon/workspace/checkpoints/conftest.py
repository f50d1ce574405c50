import pytest

from lc_daemon.workspace.checkpoints import adoption, inotify, walk
from tests.daemon.workspace.checkpoints.checkout import Checkout
from tests.support.desk import desks


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.fixture
async def open_desk(checkout):
    """Sessions in the same workspace that have the real tools, gate and sandbox."""
    async with desks(checkout.root.parent) as open_one:
        yield open_one


@pytest.fixture(params=["watched", "unwatched"])
def either_way(request, monkeypatch):
    """As on a local disk under Linux, and as on macOS or a network file system."""
    if request.param == "unwatched":
        monkeypatch.setattr(inotify, "_LOCAL", set())


@pytest.fixture
def in_workers(monkeypatch):
    """As in a large workspace."""
    monkeypatch.setattr(walk, "ALONE_SECONDS", 0)
    monkeypatch.setattr(adoption, "LARGE_INDEX", 0)
