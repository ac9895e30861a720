"""A Markdown file as a page, with the anchors that GitHub gives its headings."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from cuewave.web.manual import files

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_CODE = Markup(
    '<div class="code"><pre tabindex="0"><code>{}</code></pre>'
    '<button type="button" class="small" data-copy>Copy</button></div>\n'
)


@dataclass(frozen=True)
class Heading:
    level: int
    anchor: str
    text: str


@dataclass(frozen=True)
class Page:
    html: Markup
    headings: list[Heading]
    links: dict[str, list[tuple[str, str]]]
    """The words and address of each link in a list or table, by the heading above it."""


def page(path: str, root: str) -> Page:
    """`root` is the address of the manual's front page."""
    return _rendered(path, root, files.on_disk(path).read_text("utf-8"))


@lru_cache(maxsize=64)
def _rendered(path: str, root: str, text: str) -> Page:
    tokens = _MARKDOWN.parse(text)
    headings = list(_anchored_headings(tokens))
    addresses = {each: root + address for each, address in files.addresses().items()}
    for token in tokens:
        # The dashboard's security policy allows no style attribute.
        if token.attrs.pop("style", None) == "text-align:right":
            token.attrSet("class", "number")
        if token.type == "fence":
            token.type, token.content = "html_block", _CODE.format(token.content.rstrip("\n"))
        _point_links(token.children or [], path, addresses)
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return Page(Markup(html), headings, _listed_links(tokens))


def _words(tokens: list[Token] | None) -> str:
    return "".join(" " if each.type == "softbreak" else each.content for each in tokens or [])


def _anchored_headings(tokens: list[Token]) -> Iterator[Heading]:
    seen: Counter[str] = Counter()
    for opening, inside in pairwise(tokens):
        if opening.type == "heading_open":
            text = _words(inside.children)
            slug = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1
            opening.attrSet("id", anchor)
            yield Heading(int(opening.tag[1]), anchor, text)


def _point_links(tokens: list[Token], path: str, addresses: dict[str, str]) -> None:
    """An installation has no repository, so a link to other source files keeps only its words."""
    is_unlinked = False
    for token in tokens:
        if token.type == "link_close":
            token.hidden = is_unlinked
        elif key := {"link_open": "href", "image": "src"}.get(token.type):
            link, is_unlinked = urlsplit(str(token.attrs[key])), False
            if link.scheme or not link.path:
                continue
            if address := addresses.get(files.linked_from(path, unquote(link.path))):
                token.attrSet(key, link._replace(path=address).geturl())
            else:
                token.hidden = is_unlinked = True


def _listed_links(tokens: list[Token]) -> dict[str, list[tuple[str, str]]]:
    found: dict[str, list[tuple[str, str]]] = {}
    heading = ""
    for opening, inside in pairwise(tokens):
        if opening.type == "heading_open":
            heading = _words(inside.children)
        elif opening.level:
            for link, words in pairwise(inside.children or []):
                if link.type == "link_open":
                    found.setdefault(heading, []).append((words.content, str(link.attrs["href"])))
    return found
