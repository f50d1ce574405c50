"""Finding the mistake in a layer of settings. No message quotes a value that might be a key."""

import math
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any

import msgspec
from msgspec import inspect

from lc_daemon.settings.keys import Key, join_key
from lc_daemon.settings.rule_syntax import split_rule
from lc_daemon.settings.schema import Settings

MAX_DEPTH = 20
TOO_DEEP = f"Tables and lists may nest only {MAX_DEPTH} deep."
_WORDS = {"str": "text in quotes", "int": "a whole number", "float": "a number", "bool": "true or false"}
_ABOVE_ZERO = {"timeout", "max_concurrent", "context_window", "max_tokens", "threads", "max_running"}
_ABOVE_ZERO |= {"until_timeout", "until_rounds"}


class Mistake(Exception):
    pass


@cache
def known() -> dict[str, inspect.Type]:
    """The names that may stand at the top of a file. Any other table is a plugin's."""
    top = inspect.type_info(Settings)
    assert isinstance(top, inspect.StructType)
    return {field.name: field.type for field in top.fields if field.name != "plugins"}


def check(values: Mapping[str, Any]) -> None:
    check_shape(values)
    tables = [
        name for name, kind in known().items() if isinstance(kind, inspect.StructType | inspect.DictType)
    ]
    for name, value in values.items():
        if name in known():
            _check(value, known()[name], (name,))
        elif not isinstance(value, dict):
            raise _unknown((name,), known())
        elif get_close_matches(name.lower(), tables, cutoff=0.8):
            raise _unknown((name,), tables)


def check_shape(value: Any, depth: int = 0) -> None:
    """What holds for every value, a plugin's too."""
    if depth > MAX_DEPTH:
        raise Mistake(TOO_DEEP)
    if isinstance(value, str) and "\0" in value:
        raise Mistake("No path, command or name can hold \\u0000. Remove it.")
    # In a comment a wrong byte does no harm, but a rule with one would never match.
    if isinstance(value, str) and "\ufffd" in value:
        raise Mistake("A value is not UTF-8 text. Save the file as UTF-8.")
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            check_shape(item, depth + 1)


def _check(value: Any, kind: inspect.Type, key: Key) -> None:
    if isinstance(kind, inspect.UnionType) and isinstance(value, dict):  # An optional table.
        kind = next((one for one in kind.types if isinstance(one, inspect.StructType)), kind)
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        fields = {field.name: field.type for field in kind.fields}
        for name, item in value.items():
            if name not in fields:
                raise _unknown((*key, name), fields)
            _check(item, fields[name], (*key, name))
    elif isinstance(kind, inspect.DictType) and isinstance(value, dict):
        for name, item in value.items():
            _check(item, kind.value_type, (*key, name))
    elif not _fits(value, kind):
        raise Mistake(f"`{join_key(key)}` must be {_expected(kind)}.")
    elif isinstance(kind, inspect.AnyType):
        return
    elif type(value) in (int, float) and not (
        0 < value < math.inf or (value == 0 and key[-1] not in _ABOVE_ZERO)
    ):
        raise Mistake(f"`{join_key(key)}` must be {'above 0' if key[-1] in _ABOVE_ZERO else '0 or more'}.")
    elif key[0] == "rules":
        for rule in value:
            try:
                split_rule(rule)
            except ValueError as cure:
                raise Mistake(f"`{join_key(key)}` has the rule {rule!r}: {cure}.") from None
    elif key[-1] == "api_key_env" and not re.fullmatch(r"([A-Za-z_]\w*)?", value):
        raise Mistake(f"`{join_key(key)}` must be the name of a variable, such as WORK_API_KEY, not a key.")


def _fits(value: Any, kind: inspect.Type) -> bool:
    match kind:
        case inspect.UnionType():
            return any(_fits(value, option) for option in kind.types)
        case inspect.LiteralType():
            return value in kind.values
        case inspect.ListType():
            return isinstance(value, list) and all(_fits(item, kind.item_type) for item in value)
        case inspect.FloatType():
            return type(value) in (int, float)
        case _:
            return isinstance(kind, inspect.AnyType) or type(value).__name__ == _plain_name(kind)


def _expected(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType():
            return " or ".join(_expected(one) for one in kind.types if not isinstance(one, inspect.NoneType))
        case inspect.LiteralType():
            return "one of " + ", ".join(msgspec.json.encode(value).decode() for value in kind.values)
        case inspect.ListType():
            return f"a list in [brackets], each item {_expected(kind.item_type)}"
        case _:
            return _WORDS.get(_plain_name(kind), "a table")


def _plain_name(kind: inspect.Type) -> str:
    return type(kind).__name__.removesuffix("Type").lower()


def _unknown(key: Key, names: Iterable[str]) -> Mistake:
    if key[-1].lower().replace("-", "_") in ("api_key", "apikey", "key", "token"):
        cure = "A key never stands in a file: export it, and name the variable in a provider's `api_key_env`."
    elif key[1:] and key[-1] in known():
        cure = f"Move `{key[-1]}` above the first [table]."
    elif key[0] == "models" and key[-1][:1].isdigit():
        cure = f"A name with a dot in it needs quotes: `{join_key(('models', '.'.join(key[1:])))}`."
    else:
        nearest = get_close_matches(key[-1].lower(), list(names), n=1, cutoff=0)[0]
        cure = f"Did you mean `{join_key((*key[:-1], nearest))}`?"
    return Mistake(f"`{join_key(key)}` is not a setting. {cure}")
