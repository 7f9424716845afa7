"""The manual's pages, and their examples, links and headings as GitHub reads them."""

import re
import shlex
from collections import Counter
from itertools import takewhile

from markdown_it import MarkdownIt

from tests.needs import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "notebooks/README.md"]

_MARKDOWN = MarkdownIt().enable("table")
_COMMAND = re.compile(r"(?:\$ )?(?:\w+=\S* +)*(?:dat|\./run(?= +(?:demo|search|tune|eval)\b)) (.*)")


def name(page):
    return page.relative_to(ROOT).as_posix()


def fences(text):
    """Each fenced block's language, the number of lines above its code, and the code."""
    return [
        (token.info.strip(), token.map[0] + 1, token.content)
        for token in _MARKDOWN.parse(text)
        if token.type == "fence"
    ]


def commands(script):
    """The arguments of each `dat` command, up to any pipe or redirection."""
    found = (_COMMAND.fullmatch(line.strip()) for line in script.replace("\\\n", " ").splitlines())
    words = (shlex.split(match[1], comments=True) for match in found if match)
    return [list(takewhile(lambda word: word not in ("|", ">", "&&"), line)) for line in words]


def links(text):
    """The targets of links and images that stay within the repository."""
    tokens = [child for token in _MARKDOWN.parse(text) for child in token.children or []]
    targets = [token.attrGet("href") or token.attrGet("src") for token in tokens]
    targets += re.findall(r'<\w+ [^>]*\b(?:src|srcset|href)="([^"]+)"', text)
    return [target for target in targets if target and not re.match(r"\w+:", target)]


def anchors(text):
    tokens, seen = _MARKDOWN.parse(text), Counter()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(child.content for child in tokens[index + 1].children)
            seen[re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")] += 1
    return {f"{slug}-{n}" if n else slug for slug, count in seen.items() for n in range(count)}
