"""What a page has besides its text: lines and pictures. Boxes are left, top, right, bottom, with y up."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise, repeat
from typing import Any

from pypdfium2 import raw

Box = tuple[float, float, float, float]

_MAX_OBJECTS = 20_000
_MAX_DEPTH = 4
_THIN = 3.0


def unchecked(function: Any, result: Any = ctypes.c_int, *arguments: Any) -> Any:
    """The same C function without argument checks or release of the GIL, which cost more than it does."""
    return ctypes.PYFUNCTYPE(result, *arguments)(ctypes.cast(function, ctypes.c_void_p).value or 0)


class _Object(ctypes.c_void_p):
    """As a subclass it comes back as it is, and can be passed on without a conversion."""


_on_page = unchecked(raw.FPDFPage_GetObject, _Object)
_kind = unchecked(raw.FPDFPageObj_GetType)
_bounds = unchecked(raw.FPDFPageObj_GetBounds)


def survey(page: Any) -> tuple[list[Box], list[Box]]:
    """The page's thin shapes, which may strike text through, and its pictures."""
    strokes: list[Box] = []
    pictures: list[Box] = []
    left, bottom, right, top = ((ctypes.c_float * 1)() for _ in range(4))
    for item, kind, matrices in _objects(page):
        _bounds(item, left, bottom, right, top)
        box = left[0], top[0], right[0], bottom[0]
        if matrices:
            box = _moved(box, matrices)
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            pictures.append(box)
        elif (box[1] - box[3] < _THIN) != (box[2] - box[0] < _THIN):
            strokes.append(box)
    return strokes, pictures


def rules(page: Any) -> list[Box]:
    """A rule is a thin shape, or a straight stroke of a larger one. The edge of a shading is neither."""
    found = []
    left, bottom, right, top = ((ctypes.c_float * 1)() for _ in range(4))
    for item, kind, matrices in _objects(page):
        if kind == raw.FPDF_PAGEOBJ_PATH:
            _bounds(item, left, bottom, right, top)
            is_flat, is_narrow = top[0] - bottom[0] < 5, right[0] - left[0] < 5
            if is_flat != is_narrow:
                found.append(_moved((left[0], top[0], right[0], bottom[0]), matrices))
            elif not is_flat and len(found) < _MAX_OBJECTS:
                found += (_moved(side, matrices) for side in _sides(ctypes.cast(item, raw.FPDF_PAGEOBJECT)))
    return found


def _objects(page: Any) -> Iterator[tuple[Any, int, tuple[Any, ...]]]:
    """All but text, each with the matrices of the groups that it is in, the innermost first."""
    count = min(raw.FPDFPage_CountObjects(page), _MAX_OBJECTS)
    groups: list[tuple[list[Any], tuple[Any, ...]]] = [(list(map(_on_page, repeat(page), range(count))), ())]
    text, path, image = raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE
    for items, matrices in groups:
        for item, kind in zip(items, map(_kind, items), strict=True):
            if kind == text:
                continue
            if kind in (path, image):
                yield item, kind, matrices
            elif kind == raw.FPDF_PAGEOBJ_FORM and len(matrices) < _MAX_DEPTH and count < _MAX_OBJECTS:
                group, matrix = ctypes.cast(item, raw.FPDF_PAGEOBJECT), raw.FS_MATRIX()
                raw.FPDFPageObj_GetMatrix(group, matrix)
                size = min(raw.FPDFFormObj_CountObjects(group), _MAX_OBJECTS)
                count += size
                groups.append(
                    ([raw.FPDFFormObj_GetObject(group, at) for at in range(size)], (matrix, *matrices))
                )


def _moved(box: Box, matrices: tuple[Any, ...]) -> Box:
    for m in matrices:
        xs, ys = zip(
            *((m.a * x + m.c * y + m.e, m.b * x + m.d * y + m.f) for x, y in (box[:2], box[2:])), strict=True
        )
        box = min(xs), max(ys), max(xs), min(ys)
    return box


def _sides(path: Any) -> Iterator[Box]:
    is_stroked, m, x, y = ctypes.c_int(), raw.FS_MATRIX(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(path, ctypes.c_int(), is_stroked)
    raw.FPDFPageObj_GetMatrix(path, m)
    points = []
    for at in range(min(raw.FPDFPath_CountSegments(path), _MAX_OBJECTS) if is_stroked.value else 0):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        is_drawn = raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO
        points.append((m.a * x.value + m.c * y.value + m.e, m.b * x.value + m.d * y.value + m.f, is_drawn))
    for (x0, y0, _), (x1, y1, is_drawn) in pairwise(points):
        if is_drawn and (abs(x0 - x1) < 1 or abs(y0 - y1) < 1):
            yield min(x0, x1), max(y0, y1), max(x0, x1), min(y0, y1)
