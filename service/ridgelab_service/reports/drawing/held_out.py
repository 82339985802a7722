"""How a network does on held-out rows: the parity plot and the confusion matrix."""

import math

import numpy as np
from matplotlib.figure import Figure

from ridgelab_schemas.dataset import DataReport
from ridgelab_schemas.deep import Classification
from ridgelab_schemas.naming import number, percent
from ridgelab_service.reports.drawing.style import COLOURS, GREY, TEXT_WIDTH, grid_shape, inches, new_figure, plain

MAX_OUTPUTS_DRAWN = 12
_MOST_CLASSES_COUNTED = 16
_MOST_CLASSES_NAMED = 40


def draw_parity(data: DataReport, title: str) -> Figure:
    outputs = data.outputs[:MAX_OUTPUTS_DRAWN]
    rows, columns = grid_shape(len(outputs))
    width = 4.0 if columns == 1 else TEXT_WIDTH
    figure = new_figure(width, rows * (width / max(columns, min(rows, 3)) + 0.1) + 0.2, title)
    for place, output in enumerate(outputs):
        axes = figure.add_subplot(rows, columns, place + 1)
        axes.plot(*np.transpose(output.parity), "o", markersize=3, color=COLOURS[0], alpha=0.6, markeredgewidth=0)
        worst = [(row.actual, row.predicted) for row in output.worst_rows]
        axes.plot(*np.transpose(worst), "o", markersize=4, color=COLOURS[1], markerfacecolor="none")
        limits = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
        axes.plot(limits, limits, color=GREY, linewidth=0.6, zorder=0.9)
        axes.set(xlim=limits, ylim=limits, aspect=1, xlabel="observed", ylabel="predicted")
        axes.set_title(plain(output.name, width / columns - 0.6))
        axes.locator_params(nbins=5)
        figures = f"RMSE {output.rmse:.3g}\n$R^2$ {number(output.r2, '.6g')}"
        axes.text(0.04, 0.96, figures, transform=axes.transAxes, va="top")
        axes.grid()
    shown = len(outputs[0].parity)
    sample = f"{shown:,} of {data.held_out_rows:,}" if shown < data.held_out_rows else f"{shown:,}"
    labels = [f"{sample} {'cross-validated' if data.folds > 1 else 'held-out'} rows", "the worst rows"]
    cut = f"The first {len(outputs)} of {len(data.outputs)} outputs" if outputs != data.outputs else None
    figure.legend(figure.axes[0].lines[:2], labels, loc="outside lower center", ncols=2, title=cut)
    return figure


def draw_confusion(report: Classification, title: str) -> Figure:
    counts, classes = np.array(report.confusion), report.classes
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    side = float(np.clip(3 + 0.12 * len(classes), 4, TEXT_WIDTH))
    figure = new_figure(side + 0.6, side, title)
    axes = figure.add_subplot()
    image = axes.imshow(shares, "Blues", vmin=0, vmax=1, interpolation="none")
    figure.colorbar(image, axes.inset_axes((1.03, 0, 0.04, 1)), label="share of the actual class")
    if len(classes) <= _MOST_CLASSES_COUNTED:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.6 else "black"
            size = 7.5 if len(classes) * len(str(counts.max())) <= 40 else 5
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=size)
    named = range(0, len(classes), math.ceil(len(classes) / _MOST_CLASSES_NAMED))
    names = [plain(classes[place], 1.2) for place in named]
    axes.set_yticks(named, names)
    axes.set_xticks(named, names, rotation=0 if len(names) * (max(map(inches, names)) + 0.05) <= side - 1.4 else 90)
    axes.set(xlabel="predicted class", ylabel="actual class")
    axes.set_title(f"accuracy {percent(report.accuracy)} on {report.held_out_rows:,} held-out rows")
    return figure
