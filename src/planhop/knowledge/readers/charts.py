"""The data that an Office file keeps with a chart, as tables."""

from typing import Any

from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import unread
from planhop.knowledge.readers.number_formats import shown
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.packages import attribute, tag_of

Points = dict[int, str]


def write_chart(outline: Outline, chart: Any, limits: ReadLimits) -> None:
    title = chart_title(chart)
    area = chart.find("{*}chart/{*}plotArea")
    grids = []
    for plot in () if area is None else area:
        if series := plot.findall("{*}ser"):
            axes = _axes(area, plot)
            if tag_of(plot) in ("scatterChart", "bubbleChart"):
                grids += [(_name(one), _grid([one], axes, limits)) for one in series]
            else:
                grids.append((_title(axes[1]), _grid(series, axes, limits)))
    grids = [(name, grid) for name, grid in grids if len(grid) > 1]
    for name, grid in grids:
        caption = ", ".join(part for part in dict.fromkeys((title, name)) if part and part not in grid[0])
        outline.table(grid, header_rows=1, caption=caption)
    if not grids:
        outline.paragraph(unread("chart", title))


def chart_title(chart: Any) -> str:
    return _title(chart.find("{*}chart"))


def _title(owner: Any) -> str:
    title = None if owner is None else owner.find("{*}title")
    lines = () if title is None else title.iter("{*}p", "{*}pt")
    return " ".join("".join(t.text or "" for t in line.iter("{*}t", "{*}v")) for line in lines).strip()


def _axes(area: Any, plot: Any) -> list[Any]:
    """That of the categories or of x, and that of the values. A pie has neither."""
    by_id = {attribute(axis.find("{*}axId"), "val"): axis for axis in area if tag_of(axis).endswith("Ax")}
    return [*(by_id.get(axis.get("val")) for axis in plot.findall("{*}axId")), None, None][:2]


def _name(series: Any) -> str:
    return " ".join(value.text or "" for value in series.iterfind("{*}tx//{*}v"))


def _grid(series: list[Any], axes: list[Any], limits: ReadLimits) -> list[list[str]]:
    first = series[0]
    is_xy = first.find("{*}yVal") is not None
    labels = _labels(first.find("{*}xVal" if is_xy else "{*}cat"), _format(axes[0]))
    columns = [(_title(axes[0]) or "x" * is_xy, labels)]
    for one in series:
        name = (_title(axes[1]) if is_xy else "") or _name(one)
        columns.append((name, _points(one.find("{*}yVal" if is_xy else "{*}val"), _shown_as(one, axes[1]))))
    if sizes := _points(first.find("{*}bubbleSize"), ""):
        columns.append(("size", sizes))
    indexes = sorted({at for _, points in columns[1:] for at in points})
    limits.check("cells", len(indexes) * len(columns))
    if not labels:
        labels.update((at, str(at + 1)) for at in indexes)
    return [[name for name, _ in columns], *([points.get(at, "") for _, points in columns] for at in indexes)]


def _shown_as(series: Any, axis: Any) -> str:
    """The format of its labels or of its axis, unless those show shares of the whole and not its values."""
    plot = series.getparent()
    for labels in (series.find("{*}dLbls"), plot.find("{*}dLbls")):
        if (code := _format(labels)) and attribute(labels.find("{*}showPercent"), "val") != "1":
            return code
    return "" if attribute(plot.find("{*}grouping"), "val") == "percentStacked" else _format(axis)


def _format(owner: Any) -> str:
    stated = None if owner is None else owner.find("{*}numFmt")
    code = attribute(stated, "formatCode")
    return "" if code == "General" or attribute(stated, "sourceLinked") == "1" else code


def _labels(source: Any, number_format: str) -> Points:
    """Where categories are grouped, as quarters are in years, a group is named at its first only."""
    levels = [] if source is None else [_points(level, "") for level in source.iter("{*}lvl")][:10]
    if not levels:
        return _points(source, number_format)
    labels, current = {}, [""] * len(levels)
    for at in sorted({at for level in levels for at in level}):
        current = [level.get(at) or held for level, held in zip(levels, current, strict=True)]
        labels[at] = " ".join(filter(None, reversed(current)))
    return labels


def _points(source: Any, number_format: str) -> Points:
    if source is None:
        return {}
    own = source.findtext(".//{*}formatCode", "")
    is_numeric = source.find("{*}numRef") is not None or source.find("{*}numLit") is not None
    points = {}
    for point in source.iter("{*}pt"):
        text = point.findtext("{*}v", "")
        code = point.get("formatCode") or (own if own not in ("", "General") else number_format)
        try:
            points[int(point.get("idx"))] = shown(float(text), code) if is_numeric else text
        except ValueError:  # such as #N/A
            points[int(point.get("idx"))] = text
    return points
