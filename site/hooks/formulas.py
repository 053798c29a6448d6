"""Turns GitHub's two forms of math, ```math blocks and $`inline`$, into MathML.

Browsers draw that themselves, with no script and no font to fetch. A bare $ stays a dollar sign.
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import logging
import re

from latex2mathml.converter import convert
from markdown import Extension, Markdown
from markdown.inlinepatterns import InlineProcessor
from mkdocs.config.defaults import MkDocsConfig

log = logging.getLogger("mkdocs.hooks.formulas")

BEFORE_CODE_SPANS = 200  # Markdown tries its inline patterns from the highest priority down


def mathml(latex: str, display: str) -> str:
    """A warning fails a strict build, where superfences would swallow an exception."""
    try:
        markup: str = convert(latex, display=display)
    except Exception as error:  # noqa: BLE001 (the converter's exceptions share no other base)
        log.warning("cannot read the formula %s: %r", latex, error)
        return ""
    if unknown := re.search(r"\\[A-Za-z]+", markup):
        log.warning("%s is unknown, in the formula %s", unknown[0], latex)
    return markup


def block_formula(source: str, *_args: object, **_options: object) -> str:
    return f'<div class="formula">{mathml(source, "block")}</div>'


class InlineFormula(InlineProcessor):  # type: ignore[misc]
    def handleMatch(self, match: re.Match[str], _text: str) -> tuple[str, int, int]:
        return self.md.htmlStash.store(mathml(match[1], "inline")), match.start(), match.end()


class InlineFormulas(Extension):  # type: ignore[misc]
    def extendMarkdown(self, md: Markdown) -> None:
        formula = InlineFormula(r"(?<![`\w])\$`([^`]+)`\$", md)
        md.inlinePatterns.register(formula, "formula", BEFORE_CODE_SPANS)


def on_config(config: MkDocsConfig) -> None:
    fence = {"name": "math", "class": "formula", "format": block_formula}
    config.mdx_configs.setdefault("pymdownx.superfences", {})["custom_fences"] = [fence]
    config.markdown_extensions.append(InlineFormulas())
