"""Which files are pages, and what their front matter says."""

import json
import re
import tomllib
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import BaseHandler, YAMLHandler

MAX_FRONT_MATTER_CHARS = 128 * 1024
MAX_FRONT_MATTER_DEPTH = 64
HEAD_BYTES = 4 * MAX_FRONT_MATTER_CHARS + 1024
"""How much of a page must be read to find its front matter."""

MARKDOWN_SUFFIXES = (".md", ".markdown")
HTML_SUFFIXES = (".html", ".htm")

# Also the sources that site generators give front matter.
_PAGE_SUFFIX = (
    r"\.(md|markdown|mdown|mdwn|mkdn?|mdx|mdoc|qmd|rmd|svx|x?html?|adoc|asciidoc|rst|org|textile"
    r"|njk|liquid)"
)
_PAGE = re.compile(rf"{_PAGE_SUFFIX}(~|#|\.bak|\.orig)?\Z", re.IGNORECASE)
_INDEX = re.compile(rf"_?index(\.[a-z]{{2,3}}([-_][a-z]+)?)?{_PAGE_SUFFIX}", re.IGNORECASE)
_FENCES = ("---", "+++")
_ORG_KEYWORD = re.compile(r"#\+(\w+):(.*)\n*")
_DEEP_TOML_KEY = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+)"""
    f"{{{MAX_FRONT_MATTER_DEPTH}}}"
)

Fields = list[tuple[str, str | None]]


class FrontMatterError(ValueError):
    """The message completes the sentence "Its front matter ..."."""


class Page(NamedTuple):
    fields: Fields
    """Top-level keys in lower case, repeats included. A list or table has the value None."""
    body: str
    syntax: str = ""
    """That of the front matter: yaml, toml or json, else empty."""
    source: str = ""

    @property
    def title(self) -> str | None:
        return dict(self.fields).get("title") or None


def is_page(name: str) -> bool:
    return bool(_PAGE.search(name))


def is_index(name: str) -> bool:
    """Translations such as `index.fr.md` included."""
    return bool(_INDEX.fullmatch(name))


def has_fence(content: bytes) -> bool:
    return content[:64].decode("utf-8-sig", errors="replace").lstrip().startswith(_FENCES)


def is_markdown(name: str) -> bool:
    return name.lower().endswith(MARKDOWN_SUFFIXES)


def is_html(name: str) -> bool:
    return name.lower().endswith(HTML_SUFFIXES)


def parse_page(content: bytes) -> Page:
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    try:
        page = _split(text.lstrip("\ufeff \t\n")) or Page([], text)
    except FrontMatterError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise FrontMatterError(f"cannot be parsed: {_first_words(error)}") from None
    except RecursionError:
        raise FrontMatterError("is nested too deeply") from None
    return page._replace(fields=[(key.lower(), value) for key, value in page.fields])


def _split(text: str) -> Page | None:
    # `frontmatter.parse` would take an unclosed or broken block for none, and so publish a draft.
    for syntax, handler, load in _FENCED:
        if handler.detect(text):
            try:
                source, body = handler.split(text)
            except ValueError:
                raise FrontMatterError("is never closed") from None
            if len(source) > MAX_FRONT_MATTER_CHARS:
                raise FrontMatterError(f"is longer than {MAX_FRONT_MATTER_CHARS:,} characters")
            return Page(load(source), body, syntax, source)
    if text.startswith(_FENCES):
        raise FrontMatterError(f"has more than `{text[:3]}` on its opening line")
    if re.match(r'\{\s*"', text):
        table, end = json.JSONDecoder().raw_decode(text[:MAX_FRONT_MATTER_CHARS])
        return Page(_scalars(table), text[end:], "json", text[:end])
    fields: Fields = []
    end = 0
    while keyword := _ORG_KEYWORD.match(text, end):
        fields.append((keyword[1], keyword[2].strip(" <>[]")))
        end = keyword.end()
    return Page(fields, text[end:]) if fields else None


def _first_words(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem} (line {error.problem_mark.line + 1})"
    return str(error)


def toml_table(source: str) -> dict[str, Any]:
    # tomllib takes memory by the square of a dotted key's length.
    if _DEEP_TOML_KEY.search(source):
        raise RecursionError
    return tomllib.loads(source)


def yaml_node(source: str) -> yaml.Node | None:
    # libyaml builds nodes recursively in C, where deep nesting would crash the process.
    depth = 0
    may_be_deep = sum(map(source.count, "[{:?-")) > MAX_FRONT_MATTER_DEPTH
    for event in yaml.parse(source, Loader=yaml.CBaseLoader) if may_be_deep else ():
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_FRONT_MATTER_DEPTH:
            raise RecursionError
    # Nodes rather than values: no alias is expanded, and a repeated key hides nothing.
    node: yaml.Node | None = yaml.compose(source, Loader=yaml.CBaseLoader)
    return node


def _load_yaml(source: str) -> Fields:
    if (root := yaml_node(source)) is None:
        return []
    if not isinstance(root, yaml.MappingNode):
        raise FrontMatterError("is not a set of `key: value` lines")
    if any(key.value == "<<" for key, _ in root.value):
        raise FrontMatterError("merges keys with `<<`; write them out")
    return [
        (key.value, value.value if isinstance(value, yaml.ScalarNode) else None)
        for key, value in root.value
        if isinstance(key, yaml.ScalarNode)
    ]


def _scalars(table: dict[str, Any]) -> Fields:
    def text(value: object) -> str:
        # JSON can spell half of a surrogate pair, which no page could carry.
        return str(value).encode(errors="replace").decode()

    return [
        (key, None if isinstance(value, list | dict) else text(value))
        for key, value in table.items()
        if value is not None
    ]


_FENCED = (
    ("yaml", YAMLHandler(), _load_yaml),
    (
        "toml",
        BaseHandler(re.compile(r"^\+{3,}\s*$", re.MULTILINE)),
        lambda source: _scalars(toml_table(source)),
    ),
)
