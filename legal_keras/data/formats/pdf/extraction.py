"""Reads each page of a PDF as runs of text with their position, direction and size.

This is the only module that calls PDFium.
"""

import ctypes
import math
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2
from numpy.typing import NDArray
from pypdfium2 import raw

from legal_keras.data.records import check_length
from legal_keras.errors import InputError

# A gap of this many ems is wider than a space, and may lie between two columns or cells.
WIDE_GAP = 0.75
SAME_DIRECTION_DEGREES = 8  # The lines of a scan are skewed by less than this.

# PDFium is not thread-safe, even when each thread has its own document.
_PDFIUM_LOCK = threading.Lock()
# `FPDFText_GetLooseCharBox` with plain addresses for arguments, so that it can fill a NumPy array.
_get_box = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
    ctypes.cast(raw.FPDFText_GetLooseCharBox, ctypes.c_void_p).value or 0
)
_SPACES = np.array([0, 9, 10, 11, 12, 13, 32, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000])
_LINE_END_HYPHENS = (0x02, 0xFFFE)  # PDFium's two codes for a hyphen that ends a line.


@dataclass(slots=True, eq=False)
class Run:
    """Characters of one size that follow each other on one baseline.

    Positions are in points, on the page turned so that this run reads from left to right.

    Attributes:
        text: The characters.
        left, right: Where it starts and ends.
        baseline: Its distance from the top of the page.
        size: The font size, which is the length of an em.
        angle: Its direction in degrees, which is 0 for that of most of the page's text.
        order: Its place in the order in which the page draws its text.
        space_after: Whether the file has a space after it.
        is_pale: Whether it is light or translucent.
    """

    text: str
    left: float
    right: float
    baseline: float
    size: float
    angle: int
    order: int
    space_after: bool
    is_pale: bool


@dataclass
class Page:
    """The text of a page.

    Attributes:
        runs: Its runs, in drawing order.
        height: Its height, as it is read.
        has_image: Whether it has a picture. This is measured only if it has little text.
        is_garbled: Whether its fonts fail to say which characters most of their glyphs are.
    """

    runs: list[Run]
    height: float
    has_image: bool
    is_garbled: bool


def read_pages(data: bytes, file: str) -> list[Page]:
    """Returns the pages, or raises `InputError` if the PDF is encrypted, damaged or too long."""
    pages, characters = [], 0
    try:
        # Every object is closed inside the lock, or the garbage collector would do it outside.
        with _PDFIUM_LOCK, pypdfium2.PdfDocument(data) as pdf:
            for index in range(len(pdf)):
                page = _page_with_typed_text(pdf, index)
                text_page = page.get_textpage()
                check_length(characters := characters + text_page.count_chars(), file)
                pages.append(_read_page(page, text_page))
                page.close()
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError(f"{file}: an encrypted PDF; save a copy with no password") from error
        raise InputError(f"{file}: a PDF that is damaged or cut short") from error
    return pages


def _page_with_typed_text(pdf: pypdfium2.PdfDocument, index: int) -> pypdfium2.PdfPage:
    """Opens a page, and makes what was typed into its form fields and text boxes a part of it."""
    page = pdf[index]
    count = raw.FPDFPage_GetAnnotCount(page.raw)
    others = [number for number in range(count) if not _is_typed_text(page, number)]
    if len(others) == count:
        return page
    for number in reversed(others):
        raw.FPDFPage_RemoveAnnot(page.raw, number)
    raw.FPDFPage_Flatten(page.raw, raw.FLAT_NORMALDISPLAY)
    page.close()  # The change shows only when the page is opened anew.
    return pdf[index]


def _is_typed_text(page: pypdfium2.PdfPage, number: int) -> bool:
    """Returns whether an annotation is a text box, or a field other than a button or signature."""
    annotation, field_type = raw.FPDFPage_GetAnnot(page.raw, number), (ctypes.c_ushort * 4)()
    subtype = raw.FPDFAnnot_GetSubtype(annotation)
    raw.FPDFAnnot_GetStringValue(annotation, b"FT", field_type, ctypes.sizeof(field_type))
    raw.FPDFPage_CloseAnnot(annotation)
    is_text_field = bytes(field_type).decode("utf-16-le") not in ("Btn\0", "Sig\0")
    return bool(
        subtype == raw.FPDF_ANNOT_FREETEXT or (subtype == raw.FPDF_ANNOT_WIDGET and is_text_field)
    )


def _read_page(page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage) -> Page:
    angle = _main_angle(text_page)
    if (upright := round(angle / 90) % 4 * 90) != page.get_rotation():
        # PDFium sorts the text as the page is displayed, which reverses a sideways page's lines.
        text_page.close()
        page.set_rotation(upright)
        text_page = page.get_textpage()
    runs = list(_runs(text_page, angle, page.get_bbox()))
    # Only a page with little text can be a scan, and the search for pictures is slow.
    images = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]) if text_page.count_chars() < 1000 else []
    unmapped = [raw.FPDFText_HasUnicodeMapError(text_page.raw, x) == 1 for x in _sample(text_page)]
    is_garbled = sum(unmapped) > len(unmapped) / 2
    return Page(runs, page.get_height(), any(True for _ in images), is_garbled)


def _sample(text_page: pypdfium2.PdfTextPage) -> list[int]:
    """Returns the indices of about 32 characters, without the spaces that PDFium adds."""
    count = text_page.count_chars()
    indices = range(0, count, count // 32 + 1)
    return [index for index in indices if not raw.FPDFText_IsGenerated(text_page.raw, index)]


def _main_angle(text_page: pypdfium2.PdfTextPage) -> float:
    """Returns the commonest direction of a sample of the characters, in degrees anticlockwise."""
    matrix, angles = raw.FS_MATRIX(), []
    for index in _sample(text_page):
        raw.FPDFText_GetMatrix(text_page.raw, index, matrix)
        angles.append(math.degrees(math.atan2(matrix.b, matrix.a)))
    # Diagonal text is never the body, even on a page that holds little but a watermark.
    angles = [x for x in angles if abs(_turn(x, round(x / 90) * 90)) < SAME_DIRECTION_DEGREES]
    if not angles:
        return 0
    [(quarter, _)] = Counter(round(x / 90) % 4 for x in angles).most_common(1)
    skews = sorted(_turn(x, 90 * quarter) for x in angles if round(x / 90) % 4 == quarter)
    return 90 * quarter + skews[len(skews) // 2]


def _turn(angle: float, start: float) -> float:
    """Returns the turn from `start` to `angle`, from -180 to 180 degrees."""
    return (angle - start + 180) % 360 - 180


def _runs(
    text_page: pypdfium2.PdfTextPage, main_angle: float, page_box: tuple[float, ...]
) -> Iterator[Run]:
    """Yields the runs that lie on the page, in drawing order."""
    codes = _code_points(text_page)
    indices = np.flatnonzero(~np.isin(codes, _SPACES))
    if not len(indices):
        return
    boxes = _boxes(text_page, indices)
    line_breaks = np.cumsum(codes == ord("\n"))[indices]
    firsts = np.flatnonzero(np.r_[True, _breaks(boxes, main_angle) | (np.diff(line_breaks) > 0)])
    starts, stops = indices[firsts], indices[np.r_[firsts[1:], len(indices)] - 1] + 1
    corners = np.c_[
        np.minimum.reduceat(boxes[:, :2], firsts), np.maximum.reduceat(boxes[:, 2:], firsts)
    ]
    text = codes.tobytes().decode("utf-32-le", "surrogatepass")

    handle, matrix, x, y = text_page.raw, raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    channels = [ctypes.c_uint() for _ in "rgba"]
    page_left, page_bottom, page_right, page_top = page_box
    for order, (start, stop, box) in enumerate(
        zip(starts.tolist(), stops.tolist(), corners.tolist(), strict=True)
    ):
        left, bottom, right, top = box
        if left > page_right or right < page_left or bottom > page_top or top < page_bottom:
            continue
        raw.FPDFText_GetMatrix(handle, start, matrix)
        raw.FPDFText_GetCharOrigin(handle, start, x, y)
        turn = _turn(math.degrees(math.atan2(matrix.b, matrix.a)), main_angle)
        angle = 0 if abs(turn) < SAME_DIRECTION_DEGREES else round(turn)
        cos, sin = _direction(main_angle + angle)
        middle = ((left + right) * cos + (bottom + top) * sin) / 2
        half_width = _length_along(right - left, top - bottom, abs(cos), abs(sin)) / 2
        page_edge = max(page_top * cos, page_bottom * cos) - min(page_left * sin, page_right * sin)
        size = raw.FPDFText_GetFontSize(handle, start) * math.hypot(matrix.c, matrix.d)
        height = _length_along(top - bottom, right - left, abs(cos), abs(sin))
        if size < height / 4:  # A Type 3 font may keep its scale in its glyphs.
            size = height
        yield Run(
            text=_clean(text[start:stop]),
            left=middle - half_width,
            right=middle + half_width,
            baseline=page_edge - (y.value * cos - x.value * sin),
            size=max(size, 0.1),
            angle=angle,
            order=order,
            space_after=text[stop : stop + 1] == " ",
            is_pale=_is_pale(handle, start, channels),
        )


def _direction(degrees: float) -> tuple[float, float]:
    return math.cos(math.radians(degrees)), math.sin(math.radians(degrees))


def _length_along(width: float, height: float, cos: float, sin: float) -> float:
    """Returns the length of a tilted rectangle, given the upright box that just holds it."""
    if abs(determinant := cos**2 - sin**2) < 0.5:  # Near 45 degrees, the box does not tell.
        return width * cos + height * sin
    return max((width * cos - height * sin) / determinant, 0)


def _code_points(text_page: pypdfium2.PdfTextPage) -> NDArray[np.uint32]:
    """Returns one code for each of PDFium's characters, which may be half a surrogate pair."""
    count = text_page.count_chars()
    units = np.zeros(2 * count + 1, np.uint16)
    buffer = units.ctypes.data_as(ctypes.POINTER(ctypes.c_ushort))
    if raw.FPDFText_GetText(text_page.raw, 0, count, buffer) == count + 1:
        codes = units[:count].astype(np.uint32)
    else:  # That quick call leaves out control characters, so its indices do not match.
        slow = map(raw.FPDFText_GetUnicode, repeat(text_page.raw), range(count))
        codes = np.fromiter(slow, np.uint32, count)
    codes[np.isin(codes, _LINE_END_HYPHENS)] = ord("-")
    codes[codes > 0x10FFFF] = 0xFFFD
    return codes


def _clean(text: str) -> str:
    """Joins surrogate pairs, and makes each stretch of whitespace one space."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return " ".join(text.replace("\0", "").split())


def _boxes(text_page: pypdfium2.PdfTextPage, indices: NDArray[np.intp]) -> NDArray[np.float32]:
    """Returns each character's left, bottom, right and top. The height is that of its font."""
    boxes = np.zeros((len(indices), 4), np.float32)
    handle = ctypes.cast(text_page.raw, ctypes.c_void_p).value
    rows = range(boxes.ctypes.data, boxes.ctypes.data + boxes.nbytes, boxes.strides[0])
    list(map(_get_box, repeat(handle), indices.tolist(), rows))
    return np.nan_to_num(boxes[:, [0, 3, 2, 1]])


def _breaks(boxes: NDArray[np.float32], angle: float) -> NDArray[np.bool_]:
    """Returns whether each character after the first leaves the run of the one before it."""
    cos, sin = _direction(angle)
    (x, y), (x_extent, y_extent) = (boxes[:, 2:] + boxes[:, :2]).T, (boxes[:, 2:] - boxes[:, :2]).T
    along, across = (x * cos + y * sin) / 2, (y * cos - x * sin) / 2
    width, height = (x_extent, y_extent) if abs(cos) > abs(sin) else (y_extent, x_extent)
    gaps = np.abs(np.diff(along)) - (width[1:] + width[:-1]) / 2
    shifts = np.maximum(np.abs(np.diff(across)), np.abs(np.diff(height)))
    # A box is at most 1.5 ems high in the usual fonts, so no run holds a wide gap.
    is_break: NDArray[np.bool_] = (gaps > WIDE_GAP / 1.5 * height[1:]) | (shifts > height[1:] / 10)
    return is_break


def _is_pale(handle: Any, index: int, channels: list[ctypes.c_uint]) -> bool:
    """Returns whether a character is closer to white paper than to black ink, but is not white."""
    if not raw.FPDFText_GetFillColor(handle, index, *channels):
        return False
    red, green, blue, alpha = channels
    ink = alpha.value / 255 * (1 - (red.value + green.value + blue.value) / (3 * 255))
    return 0 < ink <= 0.51
