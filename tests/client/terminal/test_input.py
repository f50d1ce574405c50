import pytest

from lc_client.errors import ClientError
from lc_client.terminal.inline import history
from lc_client.terminal.pasting import clipboard_image, dropped_files


@pytest.mark.parametrize(
    "spelling", ["{}/a b.png", "'{}/a b.png' ", "{}/a\\ b.png", "file://{}/a%20b.png\n", "~/a b.png"]
)
def test_a_dropped_file(tmp_path, monkeypatch, spelling):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a b.png").touch()
    assert dropped_files(spelling.format(tmp_path)) == [str(tmp_path / "a b.png")]


@pytest.mark.parametrize(
    "text", ["{0}", "{0}/missing", "see {0}/a", "it's {0}/a", "{0}/a\0", "/" + "x" * 5000]
)
def test_other_pastes_are_text(tmp_path, text):
    (tmp_path / "a").touch()
    assert dropped_files(text.format(tmp_path)) == []


def test_the_clipboard(tmp_path, monkeypatch):
    def offer(output):
        (tmp_path / "osascript").write_text(f"#!/bin/sh\necho '{output}'", encoding="utf-8")
        (tmp_path / "osascript").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ClientError, match="install wl-clipboard or xclip"):
        clipboard_image()
    offer("text")
    with pytest.raises(ClientError, match="no image"):
        clipboard_image()
    offer("«data PNGf89504E470D»")
    assert clipboard_image() == b"\x89PNG\r"


def test_history_is_private_and_bounded_and_survives_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "KEPT_BYTES", 100)
    store = history.InputHistory(str(path := tmp_path / "history"))
    for number in range(200):
        store.store_string(f"é\n{number}")
    path.write_bytes(path.read_bytes() + b'"torn\xff\n')
    assert list(store.load_history_strings())[:2] == ["é\n199", "é\n198"]
    assert path.stat().st_size < 500 and path.stat().st_mode & 0o777 == 0o600
