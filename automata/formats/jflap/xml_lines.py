"""XML whose elements know their lines."""

from codecs import BOM_UTF8
from xml.etree.ElementTree import Element, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from automata.errors import InputError
from automata.formats.syntax.messages import at_line


def parse(content: bytes) -> tuple[Element, dict[Element, int]]:
    """The document, and the line on which each element opens."""
    lines: dict[Element, int] = {}
    padding, declared, rest = content.partition(b"<?xml")
    skipped = 0
    if declared and not padding.removeprefix(BOM_UTF8).strip():  # XML allows nothing before its declaration.
        content, skipped = declared + rest, padding.count(b"\n")

    def element(tag: str, attributes: dict[str, str]) -> Element:
        made = Element(tag, attributes)
        lines[made] = parser.parser.CurrentLineNumber + skipped
        return made

    parser = DefusedXMLParser(target=TreeBuilder(element_factory=element))
    try:
        parser.feed(content)
        return parser.close(), lines
    except DefusedXmlException:
        raise InputError("it declares XML entities, which are not expanded; JFLAP writes none") from None
    except ParseError as error:
        raise at_line(error.position[0] + skipped, f"not valid XML: {str(error).partition(':')[0]}") from None
    except (LookupError, ValueError) as error:  # expat's answers to an unknown or multi-byte encoding
        raise at_line(1, f"{error}; save it as UTF-8") from None
