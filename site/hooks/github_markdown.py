"""Mends the places where Python-Markdown would lose or change text that GitHub shows."""

# mypy: disable-error-code="import-not-found, import-untyped"

from xml.etree.ElementTree import Element

from markdown import Extension, Markdown
from markdown.treeprocessors import Treeprocessor
from mkdocs.config.defaults import MkDocsConfig

AFTER_INLINE_MARKUP = 15  # Markdown runs its tree processors from the highest priority down


class PipesInTables(Treeprocessor):  # type: ignore[misc]
    r"""A table's cell writes | as \|, even in code, where the backslash would be left standing."""

    def run(self, root: Element) -> None:
        for code in root.iterfind(".//table//code"):
            code.text = (code.text or "").replace(r"\|", "|")


class GitHubMarkdown(Extension):  # type: ignore[misc]
    def extendMarkdown(self, md: Markdown) -> None:
        md.inlinePatterns.deregister("html")  # in a sentence, <<<grid, block>>> is text and no tag
        md.treeprocessors.register(PipesInTables(md), "pipes_in_tables", AFTER_INLINE_MARKUP)


def on_config(config: MkDocsConfig) -> None:
    config.markdown_extensions.append(GitHubMarkdown())
