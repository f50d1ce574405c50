import unicodedata

import pytest

from lc_shared.text import abridged, one_line, plain, some


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[?1049hx", "x"),
        ("\x1b[1;31mred\x1b[0m", "red"),
        ("a\x1b]0;title\x07b", "ab"),
        ("a\x1b]52;c;Y29weQ==\x1b\\b", "ab"),
        ("a\x1b]never closed\nb", "a\nb"),
        ("a\x9b2Jb\x08\x00\r\n", "ab\n"),
        ("cut \x1b[3", "cut "),
        ("\tcafé 日本\u00a0👩\u200d💻\n", "\tcafé 日本\u00a0👩\u200d💻\n"),
    ],
)
def test_control_sequences_go_and_text_stays(text, shown):
    assert plain(text) == shown


def test_text_and_lists_are_shortened_only_past_their_limits():
    assert one_line(" a\n\x1b[31mb\t c ") == "a b c"
    assert (one_line("abcd", 4), one_line("abcde", 4)) == ("abcd", "abc…")
    assert (abridged(["a", "b"], 2), abridged(["a", "b", "c"], 2)) == (["a", "b"], ["a", "b", "and 1 more"])
    assert (some(["a", "b"], 2), some(["a", "b", "c"], 2)) == ("a, b", "a, b and 1 more")


def test_every_control_character_goes_and_no_other():
    characters = [chr(code) for code in (*range(0x3000), 0xDC9B, 0x1F600)]
    gone = [each for each in characters if plain(each) != each]
    assert gone == [each for each in characters if unicodedata.category(each) == "Cc" and each not in "\t\n"]
