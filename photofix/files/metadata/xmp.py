"""XMP packets (ISO 16684-1), edited as XML so that all we leave alone stays as it was. Bad XML raises ValueError."""

import re
from collections.abc import Iterator
from hashlib import md5
from xml.dom import XMLNS_NAMESPACE, minidom
from xml.parsers.expat import ExpatError

from photofix.files.metadata.iptc import application_text

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
}
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'.encode()
_WRAPPER = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{}<?xpacket end="w"?>'

# These patterns match a property's namespace followed by its name.
LEFT_BEHIND = (  # gain maps, videos, previews and other pictures that rode along with the old pixels
    r"http://ns\.adobe\.com/(hdr-gain-map/|hdr-metadata/|xap/1\.0/Thumbnails)"
    r"|http://ns\.apple\.com/(HDRGainMap|pixeldatainfo|depthData|depthBlurEffect|portraitLightingEffect)/"
    r"|http://ns\.google\.com/photos/(1\.0/(container/|image/|depthmap/|camera/(MotionPhoto|MicroVideo))|dd/)"
)
OLD_COLOUR = r"http://ns\.adobe\.com/(photoshop/1\.0/(ICCProfile|ColorMode)|exif/1\.0/ColorSpace)$"
RAW_SETTINGS = r"http://ns\.adobe\.com/camera-raw-settings/|http://darktable\.sf\.net/"  # would be applied twice

# The XMP twin of each IIM data set, and its kind of list if it is one (IPTC Photo Metadata Standard).
_IPTC_TWINS = {
    4: ("Iptc4xmpCore:IntellectualGenre", ""), 5: ("dc:title", "Alt"), 10: ("photoshop:Urgency", ""),
    12: ("Iptc4xmpCore:SubjectCode", "Bag"), 15: ("photoshop:Category", ""),
    20: ("photoshop:SupplementalCategories", "Bag"), 25: ("dc:subject", "Bag"), 40: ("photoshop:Instructions", ""),
    55: ("photoshop:DateCreated", ""), 80: ("dc:creator", "Seq"), 85: ("photoshop:AuthorsPosition", ""),
    90: ("photoshop:City", ""), 92: ("Iptc4xmpCore:Location", ""), 95: ("photoshop:State", ""),
    100: ("Iptc4xmpCore:CountryCode", ""), 101: ("photoshop:Country", ""), 103: ("photoshop:TransmissionReference", ""),
    105: ("photoshop:Headline", ""), 110: ("photoshop:Credit", ""), 115: ("photoshop:Source", ""),
    116: ("dc:rights", "Alt"), 120: ("dc:description", "Alt"), 122: ("photoshop:CaptionWriter", ""),
}  # fmt: skip

_REGION_TYPES = ("http://ns.adobe.com/xmp/sType/Area#", "http://ns.adobe.com/xap/1.0/sType/Dimensions#")
_MIRRORED_BY = {"x": (2, 3, 6, 7), "y": (3, 4, 7, 8)}  # EXIF orientations, once the sides are swapped

Property = minidom.Attr | minidom.Element


class Packet:
    """A parsed packet. A property may be an attribute of an rdf:Description or an element inside it."""

    def __init__(self, data: bytes | None = None) -> None:
        data = data or _EMPTY
        is_utf16 = b"\0" in data[:4]
        try:
            self._document = minidom.parseString(data if is_utf16 else data.rstrip(b"\0"))
            self._root = self._document.getElementsByTagNameNS(_RDF, "RDF")[0]
        except (ExpatError, LookupError, RecursionError) as error:
            raise ValueError("the XMP is not well-formed") from error

    def to_bytes(self, *, wrapped: bool = True) -> bytes:
        assert self._document.documentElement is not None
        text = self._document.documentElement.toxml()
        return (_WRAPPER.format(text) if wrapped else text).encode()

    def remove(self, pattern: str) -> None:
        """Remove the matching properties, and the declarations of matching namespaces, which readers take as a sign."""
        for description, item in list(self._properties()):
            if re.match(pattern, _full_name(item)):
                _detach(description, item)
        elements = self._document.getElementsByTagName("*")
        attributes = [(element, attribute) for element in elements for attribute in element.attributes.values()]
        in_use = {node.namespaceURI for node in (*elements, *(attribute for _, attribute in attributes))}
        for element, attribute in attributes:
            is_declaration = attribute.namespaceURI == XMLNS_NAMESPACE
            if is_declaration and attribute.value not in in_use and re.match(pattern, attribute.value):
                element.removeAttributeNode(attribute)

    def update(self, name: str, value: object) -> None:
        """Give a simple property, such as "tiff:Orientation", a new value if the packet has it."""
        for item in self._find(name):
            _set_text(item, str(value))

    def turn_regions(self, orientation: int) -> None:
        """Move the boxes around faces (MWG regions) with the pixels, as they are given on the picture as stored."""
        for element in self._document.getElementsByTagName("*"):
            nodes = (*element.attributes.values(), *element.childNodes)
            parts = {n.localName: n for n in nodes if isinstance(n, Property) and n.namespaceURI in _REGION_TYPES}
            values = {name: _text(part) for name, part in parts.items()}
            if orientation >= 5:
                values |= {new: values[old] for new, old in ("xy", "yx", "wh", "hw") if old in values}
            for name, orientations in _MIRRORED_BY.items():
                if orientation in orientations and re.fullmatch(r"\d*\.?\d+", values.get(name, "")):
                    values[name] = f"{1 - float(values[name]):.6f}"
            for name, part in parts.items():
                _set_text(part, values[name])

    def add(self, name: str, values: list[str], list_kind: str = "") -> None:
        """Add a property unless the packet has it."""
        if self._find(name):
            return
        prefix = name.partition(":")[0]
        description = self._append(self._root, _RDF, "rdf:Description")
        description.setAttributeNS(XMLNS_NAMESPACE, "xmlns:rdf", _RDF)
        description.setAttributeNS(XMLNS_NAMESPACE, f"xmlns:{prefix}", _NAMESPACES[prefix])
        description.setAttributeNS(_RDF, "rdf:about", self._descriptions()[0].getAttributeNS(_RDF, "about"))
        holders = [self._append(description, _NAMESPACES[prefix], name)]
        if list_kind:
            container = self._append(holders[0], _RDF, f"rdf:{list_kind}")
            holders = [self._append(container, _RDF, "rdf:li") for _ in values[: 1 if list_kind == "Alt" else None]]
        for holder, value in zip(holders, values, strict=False):
            holder.appendChild(self._document.createTextNode(re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f]", "", value)))
            if list_kind == "Alt":
                holder.setAttribute("xml:lang", "x-default")

    def add_iptc(self, iptc: bytes) -> None:
        """Copy captions and credits in, for the formats that have no place for IPTC records."""
        for number, values in application_text(iptc).items():
            if number in _IPTC_TWINS:
                name, list_kind = _IPTC_TWINS[number]
                if name == "photoshop:DateCreated":
                    values = [re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", values[0])]
                self.add(name, values, list_kind)

    def merge(self, extension: Packet) -> None:
        """Take in the properties that a JPEG kept in its extended packet."""
        self.remove(_NAMESPACES["xmpNote"] + "HasExtendedXMP")
        for description in extension._descriptions():
            for ancestor in (extension._root, extension._document.documentElement):
                for name, value in ancestor.attributes.items() if ancestor else ():
                    if name.startswith("xmlns:") and not description.hasAttribute(name):
                        description.setAttributeNS(XMLNS_NAMESPACE, name, value)
            self._root.appendChild(self._document.importNode(description, deep=True))

    def split(self, limit: int) -> tuple[bytes, bytes]:
        """Move the largest properties out until `limit` bytes hold the rest: the extended packet and its digest."""
        extension = Packet(self.to_bytes())
        pairs = sorted(zip(self._properties(), extension._properties(), strict=True), key=lambda p: -_size(p[0][1]))
        excess = len(self.to_bytes()) + 400 - limit  # with room for the pointer to the extension
        for here, there in pairs:
            _detach(*(here if excess > 0 else there))
            excess -= _size(here[1])
        data = extension.to_bytes(wrapped=False)
        digest = md5(data, usedforsecurity=False).hexdigest().upper()
        self.remove(_NAMESPACES["xmpNote"] + "HasExtendedXMP")
        self.add("xmpNote:HasExtendedXMP", [digest])
        return data, digest.encode()

    def _descriptions(self) -> list[minidom.Element]:
        return [node for node in self._root.childNodes if isinstance(node, minidom.Element)]

    def _properties(self) -> Iterator[tuple[minidom.Element, Property]]:
        for description in self._descriptions():
            for node in (*description.attributes.values(), *description.childNodes):
                if isinstance(node, Property) and node.namespaceURI not in (XMLNS_NAMESPACE, _RDF, None):
                    yield description, node

    def _find(self, name: str) -> list[Property]:
        prefix, _, local_name = name.partition(":")
        return [item for _, item in self._properties() if _full_name(item) == _NAMESPACES[prefix] + local_name]

    def _append(self, parent: minidom.Element, namespace: str, name: str) -> minidom.Element:
        return parent.appendChild(self._document.createElementNS(namespace, name))


def _full_name(item: Property) -> str:
    return f"{item.namespaceURI}{item.localName}"


def _text(item: Property) -> str:
    return item.value if isinstance(item, minidom.Attr) else getattr(item.firstChild, "data", "").strip()


def _set_text(item: Property, text: str) -> None:
    if isinstance(item, minidom.Attr):
        item.value = text
    else:
        item.childNodes[:] = [minidom.Document().createTextNode(text)]


def _size(item: Property) -> int:
    return len((item.name + item.value if isinstance(item, minidom.Attr) else item.toxml()).encode())


def _detach(description: minidom.Element, item: Property) -> None:
    if isinstance(item, minidom.Attr):
        description.removeAttributeNode(item)
    else:
        description.removeChild(item)
