"""The values that differ between two JSON, YAML or TOML documents."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

import yaml

from glasslog.diffs.text import MAX_LINES, Block, blocks
from glasslog.errors import LimitError
from glasslog.pages import MAX_FRONT_MATTER_DEPTH, toml_table, yaml_node

SYNTAXES = {"json": "json", "webmanifest": "json", "yaml": "yaml", "yml": "yaml", "toml": "toml"}
# YAML's aliases, or a long key above many values, can spell out far more than a file holds.
_MAX_CHARS = 2 * 2**20
_CHARS_PER_VALUE = 40
_LITERAL = re.compile(r"true|false|null|-?[\d.]+|\[\]|\{\}")

Value: TypeAlias = str | list["Value"] | dict[str, "Value"]


class Field(NamedTuple):
    name: str
    """Such as `plans[0].price`."""
    before: str | None
    after: str | None


def values_of(source: str, syntax: str) -> Value | None:
    """With every scalar as text. None if it cannot be read, or is past a limit."""
    room = _MAX_CHARS

    def plain(value: object, name_length: int, depth: int) -> Value:
        nonlocal room
        if (room := room - name_length - _CHARS_PER_VALUE) < 0 or depth > MAX_FRONT_MATTER_DEPTH:
            raise LimitError
        members: Iterable[tuple[object, object]]
        match value:
            case yaml.SequenceNode(value=items) | [*items]:
                return [plain(item, name_length + 4, depth + 1) for item in items]
            case yaml.MappingNode(value=members):
                pass
            case dict():
                members = value.items()
            case _:
                room -= len(text := _text(value))
                return text
        named = ((_text(key, quoting=False), inner) for key, inner in members)
        return {key: plain(inner, name_length + len(key), depth + 1) for key, inner in named}

    try:
        return plain(_parse(source, syntax), 0, 0)
    except (ValueError, yaml.YAMLError, RecursionError, LimitError):
        return None


def diff_values(old: Value | None, new: Value | None, name: str = "") -> Iterator[Field]:
    """None stands for a value that is not set."""
    # An absent document is an empty table.
    if old == new or not (name or old or new):
        return
    kinds = {type(side) for side in (old, new) if side is not None}
    if len(kinds) > 1:
        yield from diff_values(old, None, name)
        yield from diff_values(None, new, name)
    elif kinds == {dict} and (old or new):
        before, after = (side if isinstance(side, dict) else {} for side in (old, new))
        for key in after | before:
            yield from diff_values(before.get(key), after.get(key), member_name(name, key))
    elif kinds == {list} and (old or new):
        yield from _diff_items(
            *(side if isinstance(side, list) else [] for side in (old, new)), name=name
        )
    else:
        yield Field(
            name,
            *(side if side is None or isinstance(side, str) else str(side) for side in (old, new)),
        )


def _diff_items(old: list[Value], new: list[Value], *, name: str) -> Iterator[Field]:
    """Lined up first, so that one new item does not read as a change to all after it."""
    keys = [[json.dumps(item, sort_keys=True) for item in side] for side in (old, new)]
    is_long = len(old) * len(new) > MAX_LINES**2
    was = now = 0
    for block in [Block(keys[0], keys[1], False)] if is_long else blocks(keys[0], keys[1]):
        pairs = zip_longest(old[was : was + len(block.old)], new[now : now + len(block.new)])
        for offset, (before, after) in enumerate(() if block.same else pairs):
            yield from diff_values(
                before, after, f"{name}[{offset + (was if after is None else now)}]"
            )
        was, now = was + len(block.old), now + len(block.new)


def _parse(source: str, syntax: str) -> object:
    if not source.strip():
        return {}
    if syntax == "yaml":
        return yaml_node(source) or {}
    return json.loads(source) if syntax == "json" else toml_table(source)


def member_name(name: str, key: str) -> str:
    # So that the key `a.b` is not taken for `b` inside `a`.
    key = json.dumps(key, ensure_ascii=False) if re.search(r'[.\["]|^$', key) else key
    return f"{name}.{key}" if name else key


def _text(value: object, *, quoting: bool = True) -> str:
    match value:
        case yaml.ScalarNode(value=text, style=style):
            return _text(text, quoting=quoting and bool(style))
        case yaml.Node():
            raise ValueError("a key that is no scalar")
        case str() if not (quoting and _LITERAL.fullmatch(value)):
            # JSON can spell half of a surrogate pair, which no page could carry.
            return value.encode(errors="replace").decode()
        case str() | int() | float() | None:
            return json.dumps(value)
    return str(value)
