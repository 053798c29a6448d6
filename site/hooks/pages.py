"""Brings the repository's own files into the site: those in the navigation, and all they link to.

Each keeps its path in the repository as its source path, so MkDocs resolves and validates the links
that work on GitHub without any being rewritten. A source file becomes a highlighted page, and a
folder a listing.
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page
from pygments.lexers import find_lexer_class_for_filename

ROOT = Path(__file__).resolve().parents[2]
PICTURES = {".svg", ".png", ".jpg"}
# It may match inside code too, which at worst adds a page that nothing links to.
RELATIVE_LINK = re.compile(r"\]\(([^\s)#:]+)[\s)#]")

Navigation = list["str | dict[str, str | Navigation]"]


class CodePage(File):  # type: ignore[misc]
    """A page about a file or a folder that is not Markdown. It is in no menu and no search."""

    def __init__(self, config: MkDocsConfig, path: str, address: str, markdown: str) -> None:
        super().__init__(
            path,
            src_dir=None,
            dest_dir=config.site_dir,
            use_directory_urls=False,
            dest_uri=address.lstrip("."),  # servers hide folders such as .ci
            inclusion=InclusionLevel.NOT_IN_NAV,
        )
        settings = f"title: '{path}'\nsearch: {{exclude: true}}\nhide: [navigation, toc]"
        self.content_string = f"---\n{settings}\n---\n# `{path}`\n\n{markdown}\n"

    def is_documentation_page(self) -> bool:
        return True


def highlighted(source: Path) -> str:
    text = source.read_text(encoding="utf-8").rstrip("\n")
    lexer = find_lexer_class_for_filename(source.name)
    language = lexer.aliases[0] if lexer else "sh" if re.match(r"#!.*sh\n", text) else "text"
    fence = "```" + max(re.findall("`+", text), key=len, default="")
    return f'{fence}{language} linenums="1"\n{text}\n{fence}'


def listing(folder: Path) -> str:
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__pycache"))]
    entries.sort(key=lambda entry: (entry.is_file(), entry.name))
    # MkDocs takes the page for a file beside the folder, so its links begin with the folder's name.
    return "\n".join(
        f"- [`{entry.name}{'/' if entry.is_dir() else ''}`]({folder.name}/{entry.name})"
        for entry in entries
    )


def file_for(path: str, config: MkDocsConfig) -> File:
    source = ROOT / path
    if source.is_dir():
        return CodePage(config, path, f"{path}/files.html", listing(source))
    if source.suffix not in {".md", *PICTURES}:
        return CodePage(config, path, f"{path}.html", highlighted(source))
    return File(path, str(ROOT), config.site_dir, False, inclusion=InclusionLevel.NOT_IN_NAV)


def linked_paths(file: File) -> Iterator[str]:
    """Leaves out what does not exist, which MkDocs then reports with the page that links to it."""
    if not file.is_documentation_page():
        return
    for link in RELATIVE_LINK.findall(file.content_string):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file.src_uri), unquote(link)))
        if not path.startswith(("..", "/")) and path != "." and (ROOT / path).exists():
            yield path


def expanded(entries: Navigation, placed: list[str]) -> Navigation:
    """Replaces each glob by its pages that are not yet in `placed`, and adds them to that."""
    result: Navigation = []
    for entry in entries:
        if isinstance(entry, str):
            matches = sorted(match.relative_to(ROOT).as_posix() for match in ROOT.glob(entry))
            fresh = [path for path in matches if path not in placed]
            placed += fresh
            result += fresh
            continue
        [(title, target)] = entry.items()
        if isinstance(target, str):
            placed.append(target)
            result.append(entry)
        else:
            result.append({title: expanded(target, placed)})
    return result


def on_files(files: Files, config: MkDocsConfig) -> Files:
    waiting: list[str] = []
    config.nav = expanded(config.nav, waiting)
    while waiting:
        path = waiting.pop()
        if files.get_file_from_path(path) is None and (ROOT / path).exists():
            file = file_for(path, config)
            files.append(file)
            waiting += linked_paths(file)
    return files


def on_page_markdown(_markdown: str, page: Page, **_context: object) -> None:
    if page.file.name == "hints":  # a search should not give an exercise away
        page.meta["search"] = {"exclude": True}
