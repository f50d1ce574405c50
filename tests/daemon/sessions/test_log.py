from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lc_daemon import log_lines
from lc_daemon.errors import LcError
from lc_daemon.sessions.log import Header, Log
from lc_daemon.sessions.log_reader import read_log


@pytest.fixture
def path(tmp_path):
    log = Log(Header.new("abc", Path("/srv/caf\udce9")), tmp_path / "abc.jsonl")
    log.append({"type": "notice", "text": "one"})
    log.store()
    for text in ("two\u2028\n", "thrée"):
        log.append({"type": "notice", "text": text})
    log.close()
    return log.path


def texts(path):
    return [entry["text"] for entry in read_log(path, Path("/")).entries]


def add(path, text):
    log = read_log(path, Path("/"))
    log.append({"type": "notice", "text": text})
    log.close()


def test_a_last_record_torn_at_any_byte_is_all_that_is_lost(path):
    whole = path.read_bytes()
    for size in range(whole.rindex(b"\n", 0, -1) + 1, len(whole) - 1):
        path.write_bytes(whole[:size])
        add(path, "four")
        assert texts(path) == ["one", "two\u2028\n", "four"]
        assert read_log(path, Path("/")).damaged == []


def test_what_was_added_since_a_log_was_read_is_not_cut_off(path):
    log = read_log(path, Path("/"))
    add(path, "four")
    with pytest.raises(LcError, match="changed outside lc"):
        log.append({"type": "notice", "text": "five"})
    assert texts(path)[3:] == ["four"]


def test_a_log_that_an_editor_has_saved_opens_whole(path):
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    add(path, "four")
    assert texts(path) == ["one", "two\u2028\n", "thrée", "four"]
    assert bytes(read_log(path, Path("/")).header.directory) == b"/srv/caf\xe9"


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.integers(0, 3), st.binary(min_size=1, max_size=30) | st.sampled_from([b"{}", b"[]", b"7", b"[" * 9999])
)
def test_junk_in_place_of_any_record_costs_that_record(path, lost, junk):
    lines, copy = path.read_bytes().splitlines(), path.with_name("copy.jsonl")
    lines[lost] = junk
    copy.write_bytes(b"\n".join(lines) + b"\n")
    kept = [text for line, text in enumerate(texts(path), 1) if line != lost]
    assert [entry["text"] for entry in read_log(copy, Path("/")).branch()] == kept


def test_a_log_from_a_newer_lc_is_refused_and_untouched(path):
    newer = path.read_bytes().replace(b'"version":1', b'"version":2')
    path.write_bytes(newer)
    with pytest.raises(LcError, match="newer lc"):
        read_log(path, Path("/"))
    assert path.read_bytes() == newer


def test_a_number_that_is_too_high_costs_its_own_record_alone(path):
    path.write_bytes(path.read_bytes().replace(b'"seq":1,', b'"seq":9,'))
    assert texts(path) == ["two\u2028\n", "thrée"]
    assert read_log(path, Path("/")).damaged == [2]


def test_a_line_over_the_limit_costs_itself_and_stays_in_the_file(path, monkeypatch):
    add(path, "x" * 2000)
    add(path, "four")
    monkeypatch.setattr(log_lines, "MAX_LINE", 1000)
    add(path, "five")
    assert texts(path) == ["one", "two\u2028\n", "thrée", "four", "five"]
    assert read_log(path, Path("/")).damaged == [5] and b"x" * 2000 in path.read_bytes()
