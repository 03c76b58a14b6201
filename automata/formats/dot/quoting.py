"""Text inside DOT's double quotes, where Graphviz reads backslash escapes and character entities."""

import re
from html.entities import name2codepoint

EMPTY_NAME = "&#8203;"  # A zero-width space stands for the empty name, since an empty label means no label.
START_MARKER = re.compile(r"__start\d*")

_ESCAPES = {"\\": "\\\\", '"': '\\"', "&": "&amp;"}
_CODED = re.compile(r"\\(.)|&#([0-9]{1,7});|&#[xX]([0-9a-fA-F]{1,6});|&(\w+);", re.DOTALL)


def escape(text: str, *, also: str = "") -> str:
    """What to write between quotes so that Graphviz shows `text`. Characters in `also` become entities."""
    return "".join(
        _ESCAPES.get(c) or (c if c.isprintable() and c not in also else f"&#{ord(c)};") for c in text
    )


def quote(text: str) -> str:
    """`text` as a DOT string: a node's name, or the label of anything but a record.

    >>> print(quote('say "a & b"'))
    "say \\"a &amp; b\\""
    """
    return f'"{escape(text)}"'


def _decode(match: re.Match[str]) -> str:
    escaped, decimal, hexadecimal, name = match.groups()
    if escaped:
        return "\n" if escaped in "nlr" else escaped if escaped in '\\"' else match[0]
    code = int(decimal) if decimal else int(hexadecimal, 16) if hexadecimal else name2codepoint.get(name)
    return match[0] if code is None or code > 0x10FFFF else chr(code)


def unescape(written: str) -> str:
    """The inverse of `escape`."""
    return _CODED.sub(_decode, written)
