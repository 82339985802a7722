"""Errors against neurons or parameters, on logarithmic axes."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ridgelab_schemas.baselines import SERIES_TITLES
from ridgelab_service.reports.comparison import NETWORK, NORM_NAME, Comparison, Curve, Panel, describe
from ridgelab_service.reports.drawing.style import (
    COLOURS,
    GREY,
    MARKERS,
    TEXT_WIDTH,
    count_axis,
    grid_shape,
    inches,
    new_figure,
    plain,
    thin_out_minor_ticks,
)
from ridgelab_service.reports.pooling import Point

_Entry = tuple[str, Artist]

_GAP = 0.07
_MOST_SLOPES = 7
_MOST_THIN_LINES = 40
_MOST_BUNDLES = len(COLOURS) - len(SERIES_TITLES)
_LEGEND_HANDLE = 0.5
"""Inches, with the space around it."""


def draw(comparison: Comparison, by_parameters: bool, titled: bool) -> Figure:
    panels = comparison.panels
    rows, columns = grid_shape(len(panels))
    width, height = (4.8, 3.3) if len(panels) == 1 else (TEXT_WIDTH, rows * (2.5 if len(panels) in (2, 4) else 1.9))
    figure = new_figure(width, height, comparison.title if titled else "")
    chart = _Chart(comparison, by_parameters)
    error_names = {panel.error_name for panel in panels}
    for place, panel in enumerate(panels):
        axes = figure.add_subplot(rows, columns, place + 1)
        chart.fill(axes, panel, most_ticks=14 if columns == 1 else 9 if columns == 2 else 6)
        axes.set_title(plain(panel.title, width / columns - 0.5, lines=2))
        if place + columns >= len(panels):
            axes.set_xlabel(chart.x_label)
        if place % columns == 0 or len(error_names) > 1:
            axes.set_ylabel(re.sub(NORM_NAME, r"$\1^{\2}$", panel.error_name).replace("inf}", r"\infty}"))
    chart.add_legend(figure)
    return figure


class _Chart:
    """Gives a name one look in all panels, and collects the legend."""

    def __init__(self, comparison: Comparison, by_parameters: bool) -> None:
        self._comparison, self._by_parameters = comparison, by_parameters
        curves = [curve for panel in comparison.panels for curve in panel.curves]
        self._has_baselines = any(curve.series != NETWORK for curve in curves)
        self._is_crowded = len({curve.name for curve in curves}) > len(COLOURS)
        self._bundled_by = _field_to_colour(comparison) if self._is_crowded else []
        # Networks come first, so that they get the same colours with and without baselines.
        ordered = sorted(curves, key=lambda curve: curve.series != NETWORK)
        self._places = {name: place for place, name in enumerate(dict.fromkeys(map(self._name, ordered)))}
        self._named: dict[str, Artist] = {}
        self._keys: dict[str, Artist] = {}
        self._remarks = dict.fromkeys([comparison.caveat])

    @property
    def x_label(self) -> str:
        if self._by_parameters:
            return "fitted parameters $N$"
        return "neurons or basis functions $n$" if self._has_baselines else "neurons $n$"

    def fill(self, axes: Axes, panel: Panel, most_ticks: int) -> None:
        points = [point for curve in panel.curves for point in curve.points]
        has_zero = not all(min(point.errors) for point in points)
        is_share = all("label" in curve.setting.request["target"] for curve in panel.curves)
        is_logarithmic = any(max(point.errors) for point in points) and not is_share
        if is_logarithmic:
            axes.set_yscale("log", nonpositive="mask")
            if has_zero:
                self._remarks["Errors of 0 are not drawn."] = None
        if self._is_crowded:
            self._add_bundles(axes, panel.curves)
        else:
            for curve in panel.curves:
                self._add_curve(axes, curve)
        sizes = self._sizes(points)
        count_axis(axes, min(sizes), max(sizes), most_ticks)
        if is_logarithmic:
            self._add_slopes(axes, panel.curves)
            thin_out_minor_ticks(axes)
        else:
            axes.set_ylim(bottom=-0.03 * axes.get_ylim()[1])
        axes.grid()

    def add_legend(self, figure: Figure) -> None:
        """Below the axes, where it hides nothing. The figure grows to make room."""
        width, height = figure.get_size_inches()
        groups = [
            [(plain(name, width - _LEGEND_HANDLE, lines=2), handle) for name, handle in group]
            for group in (sorted(self._named.items(), key=lambda entry: self._places[entry[0]]), self._keys.items())
        ]
        arrangements = (_in_columns(groups, count) for count in range(5, 0, -1))
        columns = next(own for own in arrangements if len(own) == 1 or sum(map(_width, own)) <= width)
        names, handles = zip(*(entry for column in columns for entry in column), strict=True)
        remarks = plain(" ".join(self._remarks), width - 0.2, lines=4)
        lines = sum(name.count("\n") + 1 for name in names) / len(columns) + len(remarks.splitlines())
        figure.set_size_inches(width, height + 0.16 * lines)
        figure.legend(handles, names, loc="outside lower center", ncols=len(columns), title=remarks)

    def _name(self, curve: Curve) -> str:
        if not self._is_crowded:
            return curve.name
        if curve.series != NETWORK:
            return SERIES_TITLES[curve.series]
        return describe(curve.setting, self._bundled_by) or "networks"

    def _look(self, curve: Curve) -> dict[str, Any]:
        place = self._places[self._name(curve)]
        look = {"color": COLOURS[place], "marker": MARKERS[place], "zorder": 3}
        return look if curve.series == NETWORK else look | {"markerfacecolor": "white", "linewidth": 0.9, "zorder": 2.5}

    def _sizes(self, points: Sequence[Point]) -> list[int]:
        return [point.parameters if self._by_parameters else point.size for point in points]

    def _add_curve(self, axes: Axes, curve: Curve) -> None:
        look, (full, partial) = self._look(curve), _by_seeds(curve)
        sizes = self._sizes(full)
        [self._named[curve.name]] = axes.plot(sizes, [point.errors.mean for point in full], **look)
        if any(max(point.errors) > 1.01 * min(point.errors) for point in full):
            lows, highs = ([pick(point.errors) for point in full] for pick in (min, max))
            axes.fill_between(sizes, lows, highs, color=look["color"], alpha=0.2, linewidth=0)
            if len(full) == 1:
                axes.vlines(sizes, lows, highs, color=look["color"], alpha=0.2, linewidth=6)
            self._keys["range over seeds"] = Patch(color=GREY, alpha=0.25, linewidth=0)
        if partial:
            alone: dict[str, Any] = {"linestyle": "", "marker": "x"}
            axes.plot(self._sizes(partial), [point.errors.mean for point in partial], color=look["color"], **alone)
            self._keys["only some seeds"] = Line2D([], [], color=GREY, **alone)
        if bounds := [(point, point.bound) for point in curve.points if point.bound]:
            bounded, values = zip(*bounds, strict=True)
            axes.plot(self._sizes(bounded), values, ":", color=look["color"])
            self._keys["bound on the RMS over seeds"] = Line2D([], [], linestyle=":", color=GREY)

    def _add_slopes(self, axes: Axes, curves: Sequence[Curve]) -> None:
        """A theorem gives no constant. Its slope goes just below a lone curve, or else in the empty corner."""
        by_exponent = defaultdict(list)
        for curve in curves:
            points = [point for point in _by_seeds(curve)[0] if min(point.errors)][-3:]
            if curve.series == NETWORK and curve.setting.theory and len(points) > 1:
                by_exponent[curve.setting.theory].append((curve, points))
        if not 0 < len(by_exponent) <= _MOST_SLOPES:
            return
        (left, right), (low, high) = np.log(axes.get_xlim()), np.log(axes.get_ylim())
        is_small = len(self._comparison.panels) > 1
        if len(curves) == 1:
            [(exponent, [(_, points)])] = by_exponent.items()
            sizes, errors = np.log(self._sizes(points)), np.log([min(point.errors) for point in points])
            start, end = sizes.min(), sizes.max()
            top = (errors + exponent * (sizes - start)).min() - _GAP * (high - low)
            axes.set_xlim(right=np.exp(max(right, end + (0.22 if is_small else 0.12) * (right - left))))
        else:
            start = left + 0.06 * (right - left)
            run = min(0.25 * (right - left), 0.3 * (high - low) / max(by_exponent))
            end, top = start + run, low + 0.06 * (high - low) + run * max(by_exponent)
        label_height, last_label = (0.09 if is_small else 0.05) * (high - low), -math.inf
        for exponent, members in sorted(by_exponent.items(), reverse=True):
            colours = {self._look(curve)["color"] for curve, _ in members}
            colour, bottom = colours.pop() if len(colours) == 1 else GREY, top - exponent * (end - start)
            axes.plot(np.exp([start, end]), np.exp([top, bottom]), "--", color=colour, linewidth=0.8)
            last_label = max(bottom, last_label + label_height)
            label = f"${'N' if self._by_parameters else 'n'}^{{-{_exponent(exponent)}}}$"
            place = tuple(np.exp([end, last_label]))
            axes.annotate(label, place, (3, 0), textcoords="offset points", color=colour, va="center")
        if any(curve.setting.has_infinite_norm for members in by_exponent.values() for curve, _ in members):
            self._remarks["A target's Barron norm is infinite, so the theorem does not cover it."] = None
        self._keys["theorem's slope"] = Line2D([], [], linestyle="--", color=GREY, linewidth=0.8)

    def _add_bundles(self, axes: Axes, curves: Sequence[Curve]) -> None:
        """Too many curves to name: each colour has its median, its range, and an even sample of its curves."""
        self._remarks[f"Bold: medians; there are {len(self._comparison.settings):,} settings."] = None
        bundles = defaultdict(list)
        for curve in curves:
            bundles[self._name(curve)].append(curve)
        for name, members in bundles.items():
            look, lines, by_size = self._look(members[0]), [], defaultdict(list)
            for curve in members:
                points = _by_seeds(curve)[0]
                lines.append(list(zip(self._sizes(points), [point.errors.mean for point in points], strict=True)))
                for point, pair in zip(points, lines[-1], strict=True):
                    by_size[point.size].append(pair)
            sample = lines[:: math.ceil(len(lines) / _MOST_THIN_LINES)]
            axes.add_collection(LineCollection(sample, colors=look["color"], linewidths=0.4, alpha=0.3))
            axes.plot(*np.transpose([line[-1] for line in sample]), ".", markersize=2, color=look["color"], alpha=0.3)
            # A median over only the curves that go further than the others would jump.
            common = [pairs for _, pairs in sorted(by_size.items()) if len(pairs) == len(members)]
            lows, medians, highs = np.quantile(np.reshape(common, (-1, len(members), 2)), (0, 0.5, 1), axis=1)
            if len(sample) < len(lines) and np.array_equal(lows[:, 0], highs[:, 0]):
                axes.fill_between(lows[:, 0], lows[:, 1], highs[:, 1], color=look["color"], alpha=0.12, linewidth=0)
                self._keys["range"] = Patch(color=GREY, alpha=0.25, linewidth=0)
            look["linewidth"] = 1.6
            [self._named[name]] = axes.plot(*medians.T, **look)
            if len(sample) < len(lines):
                self._remarks[f"Thin: {_MOST_THIN_LINES} at most of each colour."] = None


def _in_columns(groups: list[list[_Entry]], count: int) -> list[list[_Entry]]:
    """A legend fills by columns. This one reads by rows, and unless one row holds all, each group starts a new one."""
    if sum(map(len, groups)) > count:
        groups = [group + [("", Line2D([], [], linestyle=""))] * (-len(group) % count) for group in groups]
    entries = [entry for group in groups for entry in group]
    columns = (entries[place::count] for place in range(count))
    return [column for column in columns if any(name for name, _ in column)]


def _width(column: list[_Entry]) -> float:
    return _LEGEND_HANDLE + max(inches(name) for name, _ in column)


def _by_seeds(curve: Curve) -> tuple[list[Point], list[Point]]:
    """The points that all seeds reached, and the others, whose means are not comparable with them."""
    seeds = max(len(point.errors) for point in curve.points)
    return [p for p in curve.points if len(p.errors) == seeds], [p for p in curve.points if len(p.errors) < seeds]


def _field_to_colour(comparison: Comparison) -> list[str]:
    """The first setting that takes few enough values, if there is one."""
    in_titles = {"target", "domain", "norm"} - comparison.within_panels
    for name in sorted(comparison.varying, key=lambda name: name not in ("dictionary", "method")):
        if name not in in_titles and len({own.choices.get(name) for own in comparison.settings}) <= _MOST_BUNDLES:
            return [name]
    return []


def _exponent(value: float) -> str:
    fraction = Fraction(value).limit_denominator(10)
    return str(fraction) if math.isclose(fraction, value) else f"{value:.3g}"
