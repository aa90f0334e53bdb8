"""SVG to PNG, within limits, and with no way for the file to reach outside itself."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

from sketchzoo.geometry.errors import InputError

MAX_SVG_BYTES = 10_000_000  # also once entities are expanded
MAX_DEPTH = 100  # also through <use>
MAX_ELEMENTS = 100_000  # also once <use> is expanded
MAX_SECONDS = 20
MAX_MEMORY = 1_000_000_000

_OWN_SIZES = (200, 4096)  # A page whose longest side is outside these is drawn at _FITTED_SIDE.
_FITTED_SIDE = 1024
_PIXELS_PER_UNIT = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4}
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_EMBEDDED_PICTURE = re.compile(r"data:image/(?:png|jpe?g|gif|webp);base64,[A-Za-z0-9+/=\s]*")


def svg_to_png(data: bytes) -> bytes:
    """At 96 pixels an inch, on a transparent ground. Text and linked files are left out."""
    if len(data) > MAX_SVG_BYTES:
        raise InputError(f"the SVG is larger than {MAX_SVG_BYTES // 10**6} MB")
    root = _parse(data)
    if _local(root.tag) != "svg":
        raise InputError(f"not an SVG: its root element is <{root.tag[:40]}>")
    _check_expansion(root)
    _cut_outside_links(root)
    # Markup copied out of a web page lacks these.
    root.attrib.setdefault("xmlns", "http://www.w3.org/2000/svg")
    root.attrib.setdefault("xmlns:xlink", "http://www.w3.org/1999/xlink")
    return _render(tostring(root, encoding="unicode").encode(), 0 if _keeps_size(root) else _FITTED_SIDE)


def svg_zoom(data: bytes, name: str) -> float:
    """The pixels that `svg_to_png` draws for one of the page's own."""
    root = _parse(data)
    if not (side := _longest_side(root)):
        raise InputError(f"{name}: states no page size, so points on it have no coordinates")
    return 1 if _keeps_size(root) else _FITTED_SIDE / side


def _keeps_size(root: Element) -> bool:
    return _OWN_SIZES[0] <= _longest_side(root) <= _OWN_SIZES[1]


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _parse(data: bytes) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate()
    depth = count = 0
    references = data.count(b"&")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, count
        depth, count = depth + 1, count + 1
        _check_limits(depth, count)
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def declare_entity(name: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
        # Illustrator names its namespaces and styles with entities, so plain ones are allowed.
        if value is None:
            raise InputError(f"the SVG's entity {name[:40]} refers to another file")
        if is_parameter or "&" in value or len(value) * references > MAX_SVG_BYTES:
            raise InputError(f"the SVG's entities are nested, or expand past {MAX_SVG_BYTES // 10**6} MB")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, declare_entity
    parser.buffer_text = True
    parser.specified_attributes = True  # A DTD's default would be copied into every element.
    try:
        parser.Parse(data.lstrip(), True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"not a valid SVG ({error})") from error
    return builder.close()


def _check_limits(depth: int, count: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"the SVG is nested more than {MAX_DEPTH} deep, or refers to itself")
    if count > MAX_ELEMENTS:
        raise InputError(
            f"the SVG has more than {MAX_ELEMENTS:,} elements, counting those that <use> repeats"
        )


def _links(element: Element) -> list[str]:
    """The names of its href attributes, with any prefix."""
    return [name for name in element.attrib if _local(name) == "href"]


def _check_expansion(root: Element) -> None:
    """Walks the document as it would be drawn, and stops at the first limit passed."""
    by_id = {f"#{element.get('id')}": element for element in root.iter() if "id" in element.attrib}
    pending, count = [(root, 1)], 1
    while pending:
        element, depth = pending.pop()
        children = list(element)
        if _local(element.tag) == "use":
            targets = {element.attrib[name].strip() for name in _links(element)}
            children += [by_id[target] for target in targets if target in by_id]
        count += len(children)
        _check_limits(depth, count)
        pending += [(child, depth + 1) for child in children]


def _cut_outside_links(root: Element) -> None:
    """resvg opens whatever an <image> or <feImage> names, even "#name", as a local file."""
    for element in root.iter():
        is_picture = _local(element.tag) in ("image", "feImage")
        for name in _links(element):
            link = element.attrib[name].strip()
            if not (_EMBEDDED_PICTURE.fullmatch(link) if is_picture else link.startswith("#")):
                del element.attrib[name]


def _longest_side(root: Element) -> float:
    """In pixels, or 0 if the page does not say."""
    lengths = [
        re.fullmatch(rf"({_NUMBER})([a-z]*)", root.get(side, "").strip()) for side in ("width", "height")
    ]
    if lengths[0] and lengths[1]:
        sides = [float(length[1]) * _PIXELS_PER_UNIT.get(length[2], 0) for length in lengths if length]
        return max(sides) if min(sides) > 0 else 0
    box = re.split(r"[\s,]+", root.get("viewBox", "").strip())
    if not any(lengths) and len(box) == 4 and all(re.fullmatch(_NUMBER, number) for number in box):
        return max(map(float, box[2:]))
    return 0


def _render(document: bytes, side: int) -> bytes:
    """In a process of its own, because filters, patterns and masks can take any time and memory."""
    worker = Path(__file__).with_name("svg_worker.py")
    command = [sys.executable, "-P", str(worker), str(MAX_MEMORY), str(side)]
    try:
        result = subprocess.run(command, input=document, capture_output=True, timeout=MAX_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise InputError(f"the SVG takes more than {MAX_SECONDS} s to draw") from error
    if result.returncode < 0:
        raise InputError(f"the SVG takes more than {MAX_MEMORY // 10**6:,} MB of memory to draw")
    if result.returncode:
        cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"the SVG cannot be drawn ({cause})")
    return result.stdout
