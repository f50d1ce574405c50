import json
import random
import re
from pathlib import Path

import pytest

from lc_daemon.errors import UsageError
from lc_daemon.settings.check import known
from lc_daemon.settings.keys import join_key, split_key
from lc_daemon.settings.layers import combine, environment_layers, parse_layer
from lc_daemon.settings.show import explain


def layer(text, origin="mine.toml"):
    return parse_layer(Path(origin), text)


def test_tables_merge_field_by_field_and_each_value_knows_its_origin():
    layers = [
        layer('model = "a"\nproviders.w = {base_url = "http://a", max_concurrent = 2}\nmemory.x = 1'),
        layer('model = "b"\nproviders.w.base_url = "http://b"\nmemory.y = 2', "theirs.toml"),
        *environment_layers({"LCAGENT_MODEL": "c"}),
    ]
    settings = combine(layers)
    assert (settings.providers["w"].base_url, settings.providers["w"].max_concurrent) == ("http://b", 2)
    assert settings.plugins == {"memory": {"x": 1, "y": 2}}
    shown = {row["key"]: (row["value"], row["origin"]) for row in explain(layers)}
    assert shown["model"] == ("c", "LCAGENT_MODEL")
    assert shown["providers.w.base_url"] == ("http://b", "theirs.toml")
    assert shown["memory.x"] == (1, "mine.toml")
    assert shown["timeout"] == (300, "default")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('modle = "a"', "`modle` is not a setting. Did you mean `model`?"),
        ("[provider.x]", "Did you mean `providers`?"),
        ("[models.gpt-4.1]", 'needs quotes: `models."gpt-4.1"`'),
        ("timeout =\xa05", "no-break spaces"),
        ("[Rule]", "Did you mean `rules`?"),
        ('[models."a/b"]\nrequest.temprature = 1', 'Did you mean `models."a/b".request.temperature`?'),
        ('[rules]\npermissions = "auto"', "Move `permissions` above the first [table]"),
        ('providers.w.api_key = "sk-SECRET"', "api_key_env"),
        ('providers.w.api_key_env = "sk-SECRET"', "the name of a variable"),
        ('permissions = "yolo"', '`permissions` must be one of "'),
        ('timeout = "5"', "`timeout` must be a number"),
        ("timeout = nan", "`timeout` must be above 0"),
        ("providers.w.max_concurrent = 0", "must be above 0"),
        ('rules.deny = "bash"', "must be a list"),
        ('rules.deny = ["bash(rm"]', "`rules.deny` has the rule 'bash(rm'"),
        ("tasks.notify = 1", "true or false or a list"),
        ("providers = 1", "`providers` must be a table"),
        ("\nmodel = sk-SECRET", "line 2"),
        ("a." * 30 + "a = 1", "20 deep"),
        pytest.param("a . 'b'." * 10_000 + "a = 1", "20 deep", id="endless key"),
        pytest.param("timeout = " + "1" * 5000, "not valid TOML", id="endless number"),
        ("a.b = " + "[" * 30 + "]" * 30, "20 deep"),
        ("""rules.deny = ["Shell(it's)"]""", "close its quote"),
        (r'rules.deny = ["read(a\u0000)"]', "Remove it"),
        ('rules.deny = ["read(donn\ufffdes/**)"]', "Save the file as UTF-8"),
        ("models.m.price.input = 1", "`output`"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_cure(text, said):
    with pytest.raises(UsageError) as caught:
        combine([layer(text)])
    message = str(caught.value)
    assert "mine.toml" in message and said in message
    assert "SECRET" not in message and "\n" not in message


def test_a_price_is_a_table_within_a_profile():
    assert combine([layer("models.m.price = {input = 1, output = 2.5}")]).models["m"].price.output == 2.5


def test_any_file_gives_settings_or_one_clear_line():
    rng = random.Random(3)
    names = [*known(), "w", "deny", "request", "extra_body", "notify", "api_key_env", "price", "plugins"]
    values = [
        '"a"',
        '""',
        "-1",
        "0",
        "1.5",
        "true",
        "[]",
        "[1]",
        '["a"]',
        "{}",
        "2020-01-01",
        "inf",
        "[{a=1}]",
    ]
    outcomes = set()
    for _ in range(1500):
        text = f"{'.'.join(rng.choices(names, k=rng.randint(1, 4)))} = {rng.choice(values)}"
        try:
            outcomes.add(bool(explain([layer(text)])))
        except UsageError as error:
            outcomes.add(str(error).startswith(("mine.toml: `", "The settings from mine.toml")) and "mistake")
    assert outcomes == {True, "mistake"}


def test_show_gives_no_secret():
    text = """
        base_url = "https://me:SECRET@host/v1?key=SECRET"
        providers.w.api_key_env = "WORK_KEY"
        providers.x.api_key_env = "gsk_SECRET0123456789abcdefghij"
        models.m.request = {max_tokens = 5, extra_body = {user = "SECRET", n = 4242}}
        [mcp.s]
        command = ["srv", "--token", "SECRET", "--pass=SECRET", "-H", "Authorization: Bearer SECRET", "dir"]
        env = {PLAIN = "SECRET"}
        headers = {X = "SECRET"}
        accounts = [{password = "SECRET"}]
    """
    shown = {row["key"]: row["value"] for row in explain([layer(text)])}
    assert not re.search("SECRET|4242", json.dumps(shown))
    assert (shown["providers.w.api_key_env"], shown["models.m.request.max_tokens"]) == ("WORK_KEY", 5)
    assert "@host/v1" in shown["base_url"] and shown["mcp.s.command"][::6] == ["srv", "dir"]


def test_keys_survive_being_written_and_read():
    rng = random.Random(4)
    for _ in range(200):
        key = tuple("".join(rng.choices("ab./:-é 1", k=3)) for _ in range(rng.randint(1, 3)))
        assert split_key(join_key(key)) == key


def test_the_manual_names_every_setting():
    manual = (Path(__file__).parents[3] / "docs/settings.md").read_text()
    keys = [row["key"] for row in explain([])]
    assert [key for key in keys if f"`{key}`" not in manual] == []
