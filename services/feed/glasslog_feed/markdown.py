"""Markdown as HTML, much as a forge shows it: with the author's HTML, less anything that runs."""

import re
from threading import Lock
from typing import NamedTuple

import nh3
from cachetools import LRUCache, cached
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from glasslog.manifest import File
from glasslog.objects import Objects
from glasslog.pages import FrontMatterError, parse_page

MAX_RENDERED_BYTES = 2**20
_CACHE_CHARS = 16 * 2**20
_LINK_TO_MARKDOWN = re.compile(r"^(?!//)([^:?#]*[^:?#/])\.(?:md|markdown)(?=$|[?#])", re.IGNORECASE)

_parser = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    .use(anchors_plugin, max_level=6)
    .use(footnote_plugin)
    .use(tasklists_plugin)
)


def _link_to_page(tag: str, attribute: str, value: str) -> str:
    """`other.md` would give the source; its author means the page."""
    is_link = (tag, attribute) == ("a", "href") and "/_raw/" not in value
    return _LINK_TO_MARKDOWN.sub(r"\1", value) if is_link else value


_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | {"section", "input", "picture", "source", "video", "audio"},
    attributes={
        **nh3.ALLOWED_ATTRIBUTES,
        "*": {"id", "class", "title", "lang", "dir", "align"},
        "details": {"open"},
        "input": {"checked"},
        "source": {"src", "srcset", "type", "media"},
        "video": {"src", "poster", "controls", "width", "height"},
        "audio": {"src", "controls"},
        "td": {"style", "colspan", "rowspan"},
        "th": {"style", "colspan", "rowspan", "scope"},
    },
    set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
    filter_style_properties={"text-align"},
    attribute_filter=_link_to_page,
    link_rel=None,
)


class Article(NamedTuple):
    title: str | None
    html: Markup
    has_heading: bool


def render(objects: Objects, file: File) -> Article | None:
    """None if the file is too long, or is a link to something that is no page."""
    try:
        return _render(objects, file.blob) if file.size <= MAX_RENDERED_BYTES else None
    except FrontMatterError:
        return None


@cached(LRUCache(_CACHE_CHARS, getsizeof=lambda article: len(article.html) + 256), lock=Lock())
def _render(objects: Objects, blob: str) -> Article:
    with objects.open_blob(blob) as content:
        page = parse_page(content.read())
    references: dict[str, object] = {}
    tokens = _parser.parse(page.body, references)
    html = _cleaner.clean(_parser.renderer.render(tokens, _parser.options, references))
    heading = _opening_heading(tokens)
    return Article(page.title or heading, Markup(html), heading is not None)


def opening_heading(markdown: str) -> str | None:
    first_block = markdown.lstrip("\n").partition("\n\n")[0]
    return _opening_heading(_parser.parse(first_block[:1024]))


def _opening_heading(tokens: list[Token]) -> str | None:
    if not tokens or tokens[0].tag != "h1":
        return None
    parts = tokens[1].children or []
    return "".join(part.content for part in parts if part.type != "html_inline")
