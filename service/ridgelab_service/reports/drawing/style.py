"""The look that all figures share, and the one way to put a user's text into them."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, get_font_names
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from ridgelab_schemas.naming import printable

TEXT_WIDTH = 6.5
"""Inches, of an article's page."""
# Okabe and Ito's colours without their yellow, and three of Paul Tol's: both sets allow for colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255", "#999933", "#332288")
MARKERS = "os^Dv<>pPX"
GREY = "0.35"

_NARROWEST_CHARACTERS_AN_INCH = 20
# For Chinese, Japanese and Korean, which matplotlib's own font lacks. Each character takes the first that has it.
# TrueType fonts come first: matplotlib declares the others as TrueType too, and a strict PDF reader warns of that.
_CJK_FONTS = (
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback", "IPAexGothic", "IPAGothic", "NanumGothic"),
    *("Arial Unicode MS", "Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "Hiragino Sans GB"),
)
_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "figure.titlesize": 8.5,
    "axes.titlesize": 8,
    "legend.fontsize": 7.5,
    "legend.title_fontsize": 7.5,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-3, 5),
    "axes.formatter.use_mathtext": True,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.minor.size": 1.5,
    "ytick.minor.size": 1.5,
    "xtick.minor.width": 0.4,
    "ytick.minor.width": 0.4,
    "grid.color": "0.91",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.6,
    "lines.markeredgewidth": 0.8,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "figure.dpi": 300,
    # Journals refuse Type 3 fonts, and an SVG's words can be searched and edited.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "ridgelab",
}
_CANVASES = {"svg": FigureCanvasSVG, "pdf": FigureCanvasPdf, "png": FigureCanvasAgg}
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def rendered(draw: Callable[[], Figure], form: str) -> bytes:
    """The same bytes for the same figure, whatever matplotlibrc the server's account has."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        # A label in a script that every font lacks is no fault of the server's.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        installed = get_font_names()
        matplotlib.rcParams["font.family"] = ["sans-serif", *(name for name in _CJK_FONTS if name in installed)]
        file = io.BytesIO()
        # Not `savefig`, which draws everything twice: once for the layout, and once for the file.
        getattr(_CANVASES[form](draw()), f"print_{form}")(file, metadata=_UNDATED[form])
    return file.getvalue()


def inches(text: str) -> float:
    """How wide the longest line of a label is."""
    font = FontProperties(size=matplotlib.rcParams["font.size"])
    widths = (text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in text.splitlines())
    return max(widths, default=0) / 72


def plain(text: str, room: float, lines: int = 1) -> str:
    """Text that matplotlib will not read as mathematics, cut to fit lines of `room` inches. Join it to none."""
    text = " ".join(printable(text).split())
    length = min(len(text), int(room * _NARROWEST_CHARACTERS_AN_INCH))
    while length:
        wrapped = textwrap.wrap(text, length, break_on_hyphens=False)
        fitted = "\n".join(wrapped[:lines]) + "..." * (len(wrapped) > lines)
        if (width := inches(fitted)) <= room:
            return fitted.replace("$", r"\$")
        length = int(length * room / width)
    return ""


def new_figure(width: float, height: float, title: str) -> Figure:
    """The title, if there is one, adds to the height."""
    words = plain(title, 0.9 * width, lines=3)
    figure = Figure((width, height + 0.16 * len(words.splitlines())))
    if words:
        figure.suptitle(words)
    return figure


def grid_shape(panels: int) -> tuple[int, int]:
    """Rows and columns."""
    columns = 2 if panels in (4, 8) else min(panels, 3)
    return math.ceil(panels / columns), columns


def thin_out_minor_ticks(axes: Axes) -> None:
    """Of a logarithmic y axis that has its limits."""
    low, high = axes.get_ylim()
    if high > 1e4 * low:
        axes.yaxis.set_minor_locator(NullLocator())
    elif 5 * low < high < 100 * low:
        axes.yaxis.set_minor_locator(LogLocator(subs=(2, 5)))


def count_axis(axes: Axes, low: float, high: float, most_ticks: int = 9) -> None:
    """A logarithmic x axis of whole numbers: powers of two while they are short, then of ten."""
    by_two = high <= 5000 or high < 30 * low
    axes.set_xscale("log")
    margin = max(1.25, (high / low) ** 0.04) if high >= 4 * low else 2
    axes.set_xlim(low / margin, high * margin)
    axes.xaxis.set_major_locator(LogLocator(2 if by_two else 10, numticks=most_ticks))
    if by_two:
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.0f}" if value >= 1 else ""))
        axes.xaxis.set_minor_locator(NullLocator())


def coordinate(axis: int, dim: int) -> str:
    return f"${'xyz'[axis]}$" if dim <= 3 else f"$x_{{{axis + 1}}}$"
