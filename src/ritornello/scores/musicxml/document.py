"""Bytes to a tree of elements, within limits. No entity is expanded and nothing is fetched."""

import io
import math
import zlib
from contextlib import suppress
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from ritornello.errors import RitornelloError

MOST_BYTES = 64 * 2**20
MOST_ELEMENTS = 2_000_000
DEEPEST = 32
_ROOTS = ("score-partwise", "score-timewise")
_CONTAINER = "META-INF/container.xml"
_HEAD_BYTES = 2**16
_LARGEST_NUMBER = 1e12


class NotAScoreError(RitornelloError):
    """The file is some other kind of XML, or none at all."""


class _DamagedError(RitornelloError):
    """The XML is not well formed."""


def read_document(data: bytes) -> Element:
    """The root of a score."""
    return _parse(_unpack(data) if data.startswith(b"PK") else data, _ROOTS)


def number(text: str | None, default: float = 0.0) -> float:
    """The value of an element or an attribute, or `default` if it is absent or empty."""
    if text is None or not text.strip():
        return default
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) < _LARGEST_NUMBER:
        raise RitornelloError(f"It has {text.strip()[:20]!r} where a number belongs.")
    return value


def text_of(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _unpack(data: bytes) -> bytes:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            listed = [name for name in names if name.lower().endswith((".musicxml", ".xml"))]
            listed = [name for name in listed if not name.startswith(("META-INF", "__MACOSX"))]
            if _CONTAINER in names:
                # Some programs put a name's apostrophe into this list as it is, which spoils it.
                with suppress(NotAScoreError, _DamagedError):
                    files = _parse(_member(archive, _CONTAINER), ("container",)).iter("rootfile")
                    paths = [file.get("full-path", "") for file in files][:1]
                    listed[:0] = [path for path in paths if path in names]
            if not listed:
                raise RitornelloError("It holds no score. Export it again as MusicXML.")
            return _member(archive, listed[0])
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError) as error:
        raise RitornelloError(
            "It is a damaged or locked archive. Export or download it again."
        ) from error


def _member(archive: ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    _check_bytes(entry.file_size)
    # The standard allows these two alone, and the others unpack without a limit.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise RitornelloError("It is compressed in a way that MusicXML forbids. Export it again.")
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)


def _check_bytes(count: int) -> None:
    if count > MOST_BYTES:
        raise RitornelloError(
            f"Its XML is larger than {MOST_BYTES // 2**20} MB. Export one movement at a time."
        )


def _parse(data: bytes, roots: tuple[str, ...]) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate()
    depth = count = 0

    def check_root(tag: str) -> None:
        if tag.rpartition(":")[2] not in roots:
            raise NotAScoreError("It is XML, but not a MusicXML score. Export it as MusicXML.")

    def doctype(tag: str, system: str | None, public: str | None, has_subset: int) -> None:
        check_root(roots[0] if tag in _ROOTS else tag)  # some files name the other kind of score
        if has_subset:
            raise RitornelloError(
                "It declares entities or rules of its own, which are not read. "
                "Export it again from a notation program."
            )

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, count
        if not count:
            check_root(tag)
            _check_bytes(len(data))
        depth, count = depth + 1, count + 1
        if depth > DEEPEST or count > MOST_ELEMENTS:
            raise RitornelloError(
                f"Its XML has over {MOST_ELEMENTS:,} elements, or nests them over {DEEPEST} deep. "
                "Export it again, one movement at a time."
            )
        builder.start(tag.rpartition(":")[2], attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = doctype
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data.lstrip(), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        if not count and b"<score-" not in data[:_HEAD_BYTES]:
            cause = "is not MusicXML" if data.strip() else "is an empty file"
            raise NotAScoreError(f"It {cause}. Export it again as MusicXML.") from error
        raise _DamagedError(
            f"Its XML is damaged or cut short ({error}). Export it again, in UTF-8."
        ) from error
    return builder.close()
