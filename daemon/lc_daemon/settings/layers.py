"""Reading the layers of settings, and merging them."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from lc_daemon.errors import UsageError
from lc_daemon.reading import Unreadable, read_text
from lc_daemon.settings.check import TOO_DEEP, Mistake, check, known
from lc_daemon.settings.schema import Settings

FILE_NAME = "config.toml"
VARIABLES = {"LCAGENT_MODEL": "model"}
MAX_BYTES = 100_000
# tomllib needs memory by the square of a key's parts, so that a small file could take gigabytes.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")


@dataclass(frozen=True, slots=True)
class Layer:
    origin: str  # A file or a variable.
    values: dict[str, Any]


def read_settings(path: Path) -> str:
    try:
        return read_text(path, MAX_BYTES) or ""
    except Unreadable as error:
        raise UsageError(f"{path} {error}.") from None


def parse_layer(path: Path, text: str) -> Layer:
    try:
        if _ENDLESS_KEY.search(text):
            raise Mistake(TOO_DEEP)
        values = tomllib.loads(text)
        check(values)
    except (ValueError, RecursionError) as error:
        hint = ' Text needs "straight quotes" around it.' if "Invalid value" in str(error) else ""
        hint += " It has no-break spaces, as text from a web page does." if "\xa0" in text else ""
        raise UsageError(f"{path} is not valid TOML: {error}.{hint}") from None
    except Mistake as mistake:
        raise UsageError(f"{path}: {mistake}") from None
    return Layer(str(path), values)


def environment_layers(env: Mapping[str, str]) -> list[Layer]:
    return [Layer(name, {key: env[name]}) for name, key in VARIABLES.items() if env.get(name)]


def merge(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(lower)
    for name, value in upper.items():
        below = merged.get(name)
        merged[name] = merge(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
    return merged


def combine(layers: Sequence[Layer]) -> Settings:
    """Lowest first. Rules add up, so that no project can drop what the user denied."""
    values: dict[str, Any] = {}
    rules: dict[str, list[str]] = {}
    for layer in layers:
        values = merge(values, layer.values)
        for kind, added in layer.values.get("rules", {}).items():
            rules[kind] = rules.get(kind, []) + added
    plugins = {name: values.pop(name) for name in list(values) if name not in known()}
    try:
        return msgspec.convert(values | {"rules": rules, "plugins": plugins}, Settings)
    except msgspec.ValidationError as error:  # A field that no layer gave.
        origins = " or ".join(layer.origin for layer in layers if layer.values)
        raise UsageError(f"The settings from {origins} are incomplete or out of range: {error}.") from None
