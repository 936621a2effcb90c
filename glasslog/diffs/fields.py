"""The values that differ between two JSON, YAML or TOML documents."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import yaml

from glasslog.errors import LimitError
from glasslog.pages import yaml_node

SYNTAXES = {"json": "json", "webmanifest": "json", "yaml": "yaml", "yml": "yaml", "toml": "toml"}
# YAML's aliases, or a long key above many values, can spell out far more than a file holds.
_MAX_CHARS = 2 * 2**20
_CHARS_PER_VALUE = 40
_LITERAL = re.compile(r"true|false|null|-?[\d.]+|\[\]|\{\}")


class Field(NamedTuple):
    name: str
    before: str | None
    after: str | None


def values_of(source: str, syntax: str) -> dict[str, str] | None:
    """By names such as `plans[0].price`. None if it cannot be read, or is past a limit."""
    values, room = {}, _MAX_CHARS
    try:
        for name, text in _leaves(_parse(source, syntax), ""):
            if (room := room - len(name) - len(text) - _CHARS_PER_VALUE) < 0:
                raise LimitError
            # JSON can spell half of a surrogate pair, which no page could carry.
            values[name.encode(errors="replace").decode()] = text.encode(errors="replace").decode()
    except (ValueError, yaml.YAMLError, RecursionError, LimitError):
        return None
    return values


def diff_values(old: dict[str, str], new: dict[str, str]) -> list[Field]:
    names = (name for name in new | old if old.get(name) != new.get(name))
    return [Field(name, old.get(name), new.get(name)) for name in names]


def _parse(source: str, syntax: str) -> object:
    if not source.strip():
        return {}
    if syntax == "yaml":
        return yaml_node(source) or {}
    return json.loads(source) if syntax == "json" else tomllib.loads(source)


def _leaves(value: object, name: str) -> Iterator[tuple[str, str]]:
    pairs: Iterable[tuple[str, object]] = ()
    match value:
        case yaml.ScalarNode(value=text):
            yield name, text
            return
        case yaml.MappingNode(value=members):
            pairs = ((_member(name, _key(key)), inner) for key, inner in members)
        case dict():
            pairs = ((_member(name, key), inner) for key, inner in value.items())
        case yaml.SequenceNode(value=items) | [*items]:
            pairs = ((f"{name}[{position}]", inner) for position, inner in enumerate(items))
    is_leaf = True
    for inner_name, inner in pairs:
        is_leaf = False
        yield from _leaves(inner, inner_name)
    if is_leaf and (name or value != {}):
        yield name, _text(value)


def _key(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise ValueError
    return str(node.value)


def _member(name: str, key: str) -> str:
    # So that the key `a.b` is not taken for `b` inside `a`.
    key = json.dumps(key, ensure_ascii=False) if re.search(r'[.\["]|^$', key) else key
    return f"{name}.{key}" if name else key


def _text(value: object) -> str:
    if isinstance(value, str) and not _LITERAL.fullmatch(value):
        return value
    if isinstance(value, yaml.CollectionNode):
        return "[]" if isinstance(value, yaml.SequenceNode) else "{}"
    return (
        json.dumps(value)
        if isinstance(value, str | int | float | list | dict | None)
        else str(value)
    )
