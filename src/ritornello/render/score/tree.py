"""Building XML in which any text stays text."""

import re
from xml.etree.ElementTree import Element, SubElement

_NOT_XML = re.compile("[^\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def add(parent: Element, tag: str, text: object = None, **attributes: object) -> Element:
    """Append a child. Underscores in the names of attributes stand for hyphens."""
    child = SubElement(
        parent, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    )
    child.text = None if text is None else _NOT_XML.sub(" ", str(text))
    return child
