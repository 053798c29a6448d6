"""check_links.py SITE fails unless every href, src and fragment in the built pages leads somewhere.

A link may lead to another host, and is then not followed. Nothing may be loaded from one.
"""

import re
import sys
from functools import cache
from html.parser import HTMLParser
from os.path import normpath
from pathlib import Path
from urllib.parse import unquote, urlsplit

# Highlighted code has most of the tags, and they hold neither links nor anchors.
PLAIN_SPAN = re.compile(r'<span class="[\w -]*">|</span>')


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.ids: set[str] = set()
        self.references: set[tuple[str, str]] = set()  # the tag, and its URL
        self.feed(PLAIN_SPAN.sub("", path.read_text(encoding="utf-8")))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if name == "id" and value:
                self.ids.add(value)
            elif name in ("href", "src") and value:
                self.references.add((tag, value))


@cache
def file_at(path: str, site: Path) -> Path | None:
    file = Path(path, "index.html") if Path(path).is_dir() else Path(path)
    return file if file.is_file() and file.is_relative_to(site) else None


def fault_of(tag: str, url: str, origin: Path, site: Path, pages: dict[Path, Page]) -> str | None:
    parts = urlsplit(url)
    if parts.scheme or parts.netloc:
        return None if tag == "a" else "is loaded from another host"
    path = unquote(parts.path) or origin.name
    if origin == site / "404.html":  # its links are absolute, since it is shown at any depth
        path = path.lstrip("/")
    target = file_at(normpath(origin.parent / path), site)
    if target is None:
        return "leads to no file of the site"
    if parts.fragment and target in pages and unquote(parts.fragment) not in pages[target].ids:
        return "leads to no such anchor"
    return None


def main() -> int:
    site = Path(sys.argv[1]).resolve()
    pages = {path: Page(path) for path in sorted(site.rglob("*.html"))}
    faults = [
        f"{path.relative_to(site)}: {url} {fault}"
        for path, page in pages.items()
        for tag, url in sorted(page.references)
        if (fault := fault_of(tag, url, path, site, pages))
    ]
    links = sum(len(page.references) for page in pages.values())
    print(*faults, f"{len(pages)} pages, {links} links, {len(faults)} broken", sep="\n")
    return 0 if pages and not faults else 1


if __name__ == "__main__":
    sys.exit(main())
