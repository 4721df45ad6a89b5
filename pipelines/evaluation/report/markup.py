"""Builds HTML and SVG in which every string is text."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element


def tag(name: str, /, *children: Element | str, **attributes: object) -> Element:
    """An element. In an attribute's name, `_` stands for `-`, and is dropped from the end."""
    named = {key.rstrip("_").replace("_", "-"): str(value) for key, value in attributes.items()}
    element = Element(name, named)
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element


def table(
    header: Iterable[str], rows: Iterable[Iterable[Element | str]], kind: str = ""
) -> Element:
    """The first cell of a row is its heading. A cell that is an element is taken as it is."""

    def cell(value: Element | str, first: bool) -> Element:
        if not isinstance(value, str):
            return value
        return tag("th", value, scope="row") if first else tag("td", value)

    head = tag("thead", tag("tr", *(tag("th", name, scope="col") for name in header)))
    body = (tag("tr", *(cell(value, not at) for at, value in enumerate(row))) for row in rows)
    return tag("div", tag("table", head, tag("tbody", *body), class_=kind), class_="wide")
