"""What the manual shows must exist."""

import re
import tomllib
from pathlib import Path

import pytest

from lc_client.cli.catalogue import COMMANDS
from lc_client.cli.parsers import parser_for
from lc_daemon.settings.layers import combine, parse_layer

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
PLUGIN_TABLES = {"mcp", "memory", "goal", "agents"}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def options_of(parser):
    nested = [
        each
        for action in parser._actions
        if isinstance(action.choices, dict)
        for each in action.choices.values()
    ]
    return set(parser._option_string_actions).union(*map(options_of, nested))


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_and_options_shown_exist(page):
    spans = re.findall(r"`(lc [^`\n]*)`", PAGES[page])
    lines = [line for block in blocks(PAGES[page], "sh") for line in block.splitlines()]
    for shown in spans + lines:
        shown = re.sub(r'"[^"]*"|\'[^\']*\'', "TEXT", shown).partition(" #")[0]
        for command in re.findall(r"(?:^|[|&;(] *)lc ([^|&;)]*)", shown):
            name, *rest = command.partition(" -- ")[0].split() or ["TEXT"]
            if name.islower() and name[0] != "-":
                assert name in COMMANDS, f"lc {command}"
                known = options_of(parser_for(name))
            else:
                rest, known = (
                    [name, *rest],
                    options_of(parser_for("ask")) | {"--version", "--init", "--mode"},
                )
            assert {word.split("=")[0] for word in rest if re.match("--?[a-z]", word)} <= known, (
                f"lc {command}"
            )


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if blocks(text, "toml")])
def test_the_settings_shown_are_valid(page):
    for block in blocks(PAGES[page], "toml"):
        if "project" not in tomllib.loads(block):  # That is a plugin's pyproject.toml.
            assert combine([parse_layer(Path(page), block)]).plugins.keys() <= PLUGIN_TABLES


def test_every_command_is_listed_and_has_examples():
    for name in COMMANDS:
        assert f"`lc {name}" in PAGES["commands.md"]
        assert "lc " in parser_for(name).epilog


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`((?:daemon|client|shared|tests)/[\w/.]+)`", PAGES["architecture.md"])
    assert len(named) > 20
    assert [path for path in named if not (ROOT / path).exists()] == []
