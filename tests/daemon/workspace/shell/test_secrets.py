"""What counts as a secret, and that its value is never printed, however the output is cut."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

from lc_daemon.workspace.masking import Masker
from lc_daemon.workspace.output import Output, shorten
from lc_daemon.workspace.secrets import is_secret_path, secrets_in

SECRET = "sk-Zq9x7Wv5Ut3Sr1Qp"


def test_paths():
    home = Path("/home/a")
    secret = [
        "p/.env",
        "p/.env.local",
        "p/prod.env",
        "p/tls.KEY",
        "p/id_rsa",
        ".ssh",
        ".ssh/config",
        ".config/gh/x",
    ]
    ordinary = [
        "p/.env.example",
        "p/env.py",
        "p/id_rsa.pub",
        "p/keys.py",
        ".sshrc",
        "p/.aws/x",
        ".config/git/config",
    ]
    assert [name for name in secret + ordinary if is_secret_path(home / name, home)] == secret


def test_variables():
    secret = [
        "GITHUB_TOKEN",
        "AWS_ACCESS_KEY_ID",
        "PGPASSWORD",
        "MYSQL_PWD",
        "apiKey",
        "DB_PASS",
        "SENTRY_DSN",
    ]
    ordinary = [
        "PATH",
        "PWD",
        "OLDPWD",
        "GIT_AUTHOR_NAME",
        "TOKENIZERS_PARALLELISM",
        "MAX_TOKENS",
        "KEYBOARD",
    ]
    secret, ordinary = [*secret, "SLACK_WEBHOOK_URL"], [*ordinary, "AUTH_URL", "TOKEN_TTL"]
    assert [name for name in secret + ordinary if secrets_in(name, "value")] == secret
    assert secrets_in("DATABASE_URL", "postgres://me:p@ss@db/app") == ["p@ss", "bWU6cEBzcw=="]
    assert secrets_in("API", "https://example.com/?version=2024-01-01&api-key=12345678") == ["12345678"]
    assert secrets_in("SITE", "https://example.com:8080/@me") == []


def test_ordinary_words_are_masked_only_beside_their_name():
    masker = Masker([("DB_PASSWORD", "postgres"), ("USE_AUTH", "true"), ("KEY_FILE", "./tls/server.key")])
    text = b"DB_PASSWORD='postgres' postgres://u:postgres@db USE_AUTH=true ./tls/server.key"
    assert (
        masker.clean(text) == "DB_PASSWORD='[masked]' postgres://u:[masked]@db USE_AUTH=true ./tls/server.key"
    )


def test_private_keys_are_masked_wherever_they_come_from():
    key = "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\nBBB=\n-----END OPENSSH PRIVATE KEY-----\n"
    assert Masker().clean(key.encode()) == key.replace("AAAA\nBBB=", "[masked]")
    cut = Output(0, len(key) - key.index("AA\n"))
    cut.add(key.encode())
    assert "BBB" not in cut.take(Masker(), final=True)


@pytest.mark.parametrize("seed", range(4))
def test_no_way_of_splitting_output_shows_a_secret_or_an_escape(seed):
    rng, masker = random.Random(seed), Masker([("TOKEN", SECRET)])
    coloured = f"{SECRET[:5]}\x1b[31m{SECRET[5:]}"
    pieces = [SECRET, coloured, "\x1b[?1049h", "\x1b]0;title\x07", "é日", "\r\n", "\r", "\n", "text ", "s"]
    for _ in range(100):
        data = "".join(rng.choices(pieces, k=20)).encode()
        output, text, at = Output(), "", 0
        while at < len(data):
            output.add(data[at : (at := at + rng.randint(1, 9))])
            text += output.take(masker, final=False)
        assert text + output.take(masker, final=True) == masker.clean(data)


@pytest.mark.parametrize("separator", ["", "\n"])
def test_no_cut_shows_part_of_a_secret(separator):
    for padding in range(len(SECRET) + 2):
        output = Output(head=100, tail=100)
        output.add(("." * padding + (SECRET + separator) * 50 + "." * padding).encode())
        text = output.take(Masker([("TOKEN", SECRET)]), final=True)
        assert "bytes not kept" in text
        assert not any(SECRET[at : at + 3] in text for at in range(1, len(SECRET) - 2)), text


def test_shortening_keeps_whole_lines_and_says_what_it_cut():
    text = "".join(f"line {number}\n" for number in range(1000))
    lines = shorten(text, 3000, lambda whole: f"Saved {len(whole)}").splitlines()
    [note] = [line for line in lines if not line.startswith("line ")]
    assert set(lines) - {note} <= set(text.splitlines()) and (lines[0], lines[-1]) == ("line 0", "line 999")
    assert f"{1001 - len(lines)} lines" in note and f"Saved {len(text)}" in note


async def test_env_files_stay_usable_and_are_masked_in_the_saved_copy_too(sh, access):
    lines = [
        f"\ufeffAPI_KEY={SECRET} # note",
        "export PIN_PASS='4711'",
        'PEM_KEY="first-line-1\\nsecond-line-2"',
        "PORT=8080",
    ]
    sh.write(".env", "\r\n".join(lines))
    sh.write("services/api/.env.local", "STRIPE_SECRET=rk_9876543210\n")
    sh.scope.caller = replace(sh.scope.caller, api_key="flag-key-123456")
    assert await sh.ok(f"grep -c {SECRET} .env", access) == "1\n"
    output = await sh.ok(
        "seq 9000; grep -r --color=always 7 .; cat .e*; echo flag-key-123456; seq 20000", access
    )
    [copy] = (sh.scope.folder / "output").iterdir()
    saved = copy.read_text()
    assert (
        "PORT=8080" in saved and "API_KEY=[masked API_KEY] # note" in saved and "PIN_PASS='[masked]'" in saved
    )
    assert not any(value in saved + output for value in (SECRET, "rk_9876", "-line-", "flag-key"))
    sh.write(".env", "API_KEY=changed-123456\n")
    assert await sh.ok(f"cat .env; echo {SECRET}", access) == "API_KEY=[masked API_KEY]\n[masked API_KEY]\n"
