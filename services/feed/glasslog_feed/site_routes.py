"""The site's own files, and `/_raw`."""

from math import ceil
from pathlib import PurePosixPath
from urllib.parse import quote

from flask import Blueprint, Response, g, request
from werkzeug.exceptions import NotFound

from glasslog import pages
from glasslog.reader import View
from glasslog.urls import Found, UrlSpace, join
from glasslog_feed import listing, markdown
from glasslog_feed.media_types import inert_media_type, media_type
from glasslog_feed.responses import file_response, html_response, page_response, raw_response

routes = Blueprint("site", __name__)


@routes.get("/_raw/<anything:path>")
def raw(path: str) -> Response:
    view: View = g.view
    found = view.space.file(path)
    if (file := view.manifest.file(path) or (found and found.file)) is None:
        raise NotFound("No file is live at this path.")
    return raw_response(view.objects, file, inert_media_type(path))


@routes.get("/<anything:path>")
def serve(path: str) -> Response:
    view: View = g.view
    space = view.space
    bare = path.removesuffix("/")
    if not path or path.endswith("/"):
        if space.is_folder(bare):
            index = space.index(bare)
            return _page(view, index, bare) if index else _listing(view, space, bare)
        if space.page(bare):
            return _redirect(f"/{bare}")
    elif found := space.file(path):
        return _file(view, found)
    elif found := space.page(path):
        return _page(view, found, path)
    elif space.is_folder(path):
        # Relative links in a folder's page work only from below its slash.
        return _redirect(f"/{path}/")
    return _not_found(view)


def _file(view: View, found: Found) -> Response:
    if pages.is_html(found.path):
        return html_response(view.objects, found.file)
    return file_response(view.objects, found.file, media_type(found.path))


def _page(view: View, found: Found, path: str) -> Response:
    if not pages.is_markdown(found.path):
        return _file(view, found)
    if (article := markdown.render(view.objects, found.file)) is None:
        return file_response(view.objects, found.file, "text/plain")
    title = article.title or PurePosixPath(path).name or view.name
    return page_response(
        "article.html", title=title, article=article, trail=_trail(view, path), source=found.source
    )


def _listing(view: View, space: UrlSpace, folder: str) -> Response:
    page = request.args.get("page", 1, type=int)
    last_page = max(1, ceil(listing.count_items(space, folder) / listing.PAGE_LENGTH))
    if not 1 <= page <= last_page:
        return _not_found(view)
    found = space.file(join(folder, listing.INTRODUCTION))
    article = markdown.render(view.objects, found.file) if found else None
    return page_response(
        "listing.html",
        title=(article and article.title) or PurePosixPath(folder).name or view.name,
        article=article,
        trail=_trail(view, folder),
        items=listing.list_folder(space, folder, page),
        page=page,
        last_page=last_page,
        published=view.state.live is not None,
    )


def _not_found(view: View) -> Response:
    return page_response("not_found.html", 404, title="Page not found", trail=[(view.name, "/")])


def _redirect(path: str) -> Response:
    query = quote(request.query_string, safe="%&=+/?:@,;")
    return Response(status=301, headers={"Location": quote(path) + (f"?{query}" if query else "")})


def _trail(view: View, path: str) -> list[tuple[str, str]]:
    """Links to the folders above the path."""
    folders = reversed(PurePosixPath(f"/{path}").parents)
    return [(f.name or view.name, quote(f"{f}/" if f.name else "/")) for f in folders]
