"""The tables of a paper: errors and orders by width, the baselines beside them, and an overview of a batch."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from string import ascii_lowercase
from typing import TypeVar

from ridgelab_service.reports.comparison import NETWORK, NORM_NAME, Comparison, Curve, Panel, names
from ridgelab_service.reports.pooling import Point, Setting, Spread
from ridgelab_service.reports.typesetting import ABSENT, Cell, Sheet, counted, fixed, scientific, symbol, text

T = TypeVar("T")

MAX_DETAILED = 12
MAX_LISTED = 200
_SIDE_BY_SIDE = 3
_ROWS_A_PAGE = 40
_LONGEST_TITLE = 28
_BOUND = " A bound is on the root mean square of the error over all seeds, not on each."


def sheets(comparison: Comparison, history: bool) -> list[Sheet]:
    """Without `history`, or with many settings, the overview alone."""
    found: list[Sheet] = []
    if history and len(comparison.settings) <= MAX_DETAILED:
        for panel in comparison.panels:
            networks = [curve for curve in panel.curves if curve.series == NETWORK]
            if networks:
                found += (_convergence(comparison, panel, part) for part in _parts(networks, _SIDE_BY_SIDE))
            if len(panel.curves) > len(networks):
                # Errors without a spread are narrower.
                most = _SIDE_BY_SIDE + all(len(curve.setting.results) == 1 for curve in panel.curves)
                found += (_baselines(comparison, panel, part) for part in _parts(panel.curves, most))
    if not found or len(comparison.settings) > _SIDE_BY_SIDE:
        found += _overview(comparison)
    return found


def _parts(items: Sequence[T], most: int) -> Iterator[Sequence[T]]:
    """As few as will do, and even: four are two and two."""
    size = math.ceil(len(items) / math.ceil(len(items) / most))
    return (items[start : start + size] for start in range(0, len(items), size))


def _error_name(name: str) -> Cell:
    before, *norm = re.split(NORM_NAME, name)
    return text(before) + symbol(norm[0], norm[1]) + text(norm[2]) if norm else text(name)


def _caption(comparison: Comparison, panel: Panel, subject: Cell, settings: Sequence[Setting]) -> Cell:
    problem = ", ".join(filter(None, [panel.title, comparison.title]))
    caption = text("The ") + _error_name(panel.error_name) + subject + text(f": {problem}." if problem else ".")
    seeds = sorted({len(setting.results) for setting in settings})
    if seeds[-1] > 1:
        count = f"{seeds[0]:,} to {seeds[-1]:,}" if len(seeds) > 1 else f"{seeds[0]:,}"
        caption += text(f" Mean ± standard deviation over {count} seeds.")
    return caption + text(f" {comparison.caveat}".rstrip())


def _annotated(sheet: Sheet) -> Sheet:
    if any(cell.html.endswith("]") for row in sheet.rows + sheet.footer for cell in row[sheet.text_columns :]):
        sheet.caption += text(" [m] marks a figure that only m of the seeds have.")
    return sheet


def _error(errors: Spread, setting: Setting) -> Cell:
    return counted(scientific(errors.mean, errors.deviation), errors, len(setting.results))


def _rate(setting: Setting) -> Cell:
    rates = setting.rates
    return counted(fixed(rates.mean, rates.deviation) if rates else ABSENT, rates, len(setting.results))


def _titles(curves: Sequence[Curve]) -> tuple[list[str], str]:
    """Of the groups of columns. Names too long for that go into the caption."""
    if all(len(curve.name) <= _LONGEST_TITLE for curve in curves):
        return [curve.name for curve in curves], ""
    letters = [f"({letter})" for letter in ascii_lowercase[: len(curves)]]
    return letters, "".join(f" {letter} {curve.name}." for letter, curve in zip(letters, curves, strict=True))


def _convergence(comparison: Comparison, panel: Panel, curves: Sequence[Curve]) -> Sheet:
    settings = [curve.setting for curve in curves]
    sizes = sorted({point.size for curve in curves for point in curve.points})
    titles, remarks = _titles(curves)
    if len(sizes) > _ROWS_A_PAGE:
        sizes = [size for size in sizes if size.bit_count() == 1]
        remarks += " The widths between powers of two are in summary.csv."
    rows = [[text(size)] for size in sizes]
    header, groups = [symbol("n")], [Cell()]
    footer = [[text("rate")], [text("theorem")]]
    for curve, title in zip(curves, titles, strict=True):
        by_size = {point.size: point for point in curve.points}
        has_bound = any(point.bound is not None for point in curve.points)
        if has_bound and _BOUND not in remarks:
            remarks += _BOUND
        columns = [text("error"), text("order"), *[text("bound")] * has_bound]
        for row, size in zip(rows, sizes, strict=True):
            cells = [Cell()] * len(columns)
            if point := by_size.get(size):
                cells = [_error(point.errors, curve.setting), fixed(point.order), scientific(point.bound)]
            row += cells[: len(columns)]
        header += columns
        groups.append(text(title).across(len(columns)))
        for row, rate in zip(footer, (_rate(curve.setting), fixed(curve.setting.theory)), strict=True):
            row.append(rate.across(len(columns)))
    caption = _caption(comparison, panel, text(" with ") + symbol("n") + text(" neurons"), settings)
    footer = [row for row in footer if any(cell.html != ABSENT.html for cell in row[1:])]
    caption += text(f" An order is the slope since the row before; a rate is fitted to several rows.{remarks}")
    return _annotated(
        Sheet(caption, header, rows, [] if [curve.name for curve in curves] == [NETWORK] else groups, footer)
    )


def _baselines(comparison: Comparison, panel: Panel, curves: Sequence[Curve]) -> Sheet:
    def cells(curve: Curve, point: Point | None) -> list[Cell]:
        if point is None:
            return [Cell()] * (3 + (curve.series == NETWORK))
        neurons = [text(point.size)] if curve.series == NETWORK else []
        return [*neurons, text(point.parameters), _error(point.errors, curve.setting), fixed(point.order_in_parameters)]

    header, groups = [], []
    titles, remarks = _titles(curves)
    for curve, title in zip(curves, titles, strict=True):
        columns = [*[symbol("n")] * (curve.series == NETWORK), symbol("N"), text("error"), text("order")]
        header += columns
        groups.append(text(title).across(len(columns)))
    rows = [
        [cell for curve, point in zip(curves, points, strict=True) for cell in cells(curve, point)]
        for points in zip_longest(*(curve.points for curve in curves))
    ]
    subject = text(" with ") + symbol("N") + text(" fitted parameters")
    caption = _caption(comparison, panel, subject, [curve.setting for curve in curves]) + text(remarks)
    return _annotated(Sheet(caption, header, rows, groups))


def _overview(comparison: Comparison) -> Iterator[Sheet]:
    listed = comparison.settings[:MAX_LISTED]
    curves = [Curve(name, NETWORK, own) for name, own in zip(names(listed, comparison.varying), listed, strict=True)]
    header = [text("#"), text("setting"), text("seeds"), symbol("n"), *map(text, ["error", "rate", "theorem"])]
    for part in _parts(curves, _ROWS_A_PAGE):
        settings = [curve.setting for curve in part]
        caption = _caption(comparison, Panel("", curves), text(" of the last network"), settings)
        if more := len(comparison.settings) - len(listed):
            caption += text(f" {more:,} more settings are in summary.csv.")
        yield _annotated(Sheet(caption, header, [_outcome(curve) for curve in part], text_columns=2))


def _outcome(curve: Curve) -> list[Cell]:
    setting = curve.setting
    widths = sorted({result["width"] for result in setting.results.values()})
    return [
        text(setting.index),
        text(curve.name),
        text(f"{len(setting.results):,}"),
        text(f"{widths[0]}\u2013{widths[-1]}" if len(widths) > 1 else widths[0]),
        _error(Spread(result["error"] for result in setting.results.values()), setting) if widths[-1] else ABSENT,
        _rate(setting),
        fixed(setting.theory),
    ]
