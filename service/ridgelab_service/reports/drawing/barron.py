"""Each Barron norm's discretised values, beside its bounds and its estimate."""

from decimal import ROUND_CEILING, ROUND_FLOOR

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ridgelab_schemas.barron import Barron, BarronNorm
from ridgelab_schemas.figures import NORM_KINDS
from ridgelab_schemas.naming import format_bound
from ridgelab_service.reports.drawing.style import COLOURS, TEXT_WIDTH, count_axis, new_figure, thin_out_minor_ticks

_WIDE_RANGE = 10


def draw(barron: Barron, title: str) -> Figure:
    norms: dict[str, BarronNorm] = {kind: norm for kind in NORM_KINDS if (norm := getattr(barron, kind))}
    figure = new_figure(4.0 if len(norms) == 1 else TEXT_WIDTH, 3.1, title)
    for axes, (kind, norm) in zip(figure.subplots(1, len(norms), squeeze=False)[0], norms.items(), strict=True):
        smoothness = "" if norm.smoothness is None else f" norm, $s$ = {norm.smoothness:g}"
        axes.set_title(f"{kind.replace('_', ' ')}{smoothness}: {norm.verdict}")
        _fill(axes, norm)
    return figure


def _fill(axes: Axes, norm: BarronNorm) -> None:
    if norm.upper is not None:
        label = f"upper bound {format_bound(norm.upper, ROUND_CEILING)}"
        axes.axhline(norm.upper, color=COLOURS[1], linestyle="--", label=label)
    if norm.estimate is not None:
        doubt = "" if norm.uncertainty is None else f" ± {norm.uncertainty:.1g}"
        axes.axhline(norm.estimate, color="black", linewidth=0.7, label=f"estimate {norm.estimate:.6g}{doubt}")
        if norm.uncertainty:
            low, high = max(norm.estimate - norm.uncertainty, 0), norm.estimate + norm.uncertainty
            axes.axhspan(low, high, color="black", alpha=0.1, linewidth=0)
    if norm.lower is not None:
        label = f"lower bound {format_bound(norm.lower, ROUND_FLOOR)}"
        axes.axhline(norm.lower, color=COLOURS[2], linestyle="-.", label=label)
    sizes, values = [step.size for step in norm.resolutions], [step.value for step in norm.resolutions]
    if sizes:
        axes.plot(sizes, values, "o-", color=COLOURS[0], label="discretised problem")
        count_axis(axes, min(sizes), max(sizes), most_ticks=5)
        axes.set_xlabel("cells, samples or moments")
    else:
        axes.set(xticks=[], xlabel="no discretised problem")
    levels = [level for level in (*values, norm.lower, norm.estimate, norm.upper) if level is not None]
    if levels and min(levels) > 0 and max(levels) > _WIDE_RANGE * min(levels):
        axes.set_yscale("log")
        thin_out_minor_ticks(axes)
    else:
        # From 0, or bounds that agree to six digits would look far apart.
        axes.set_ylim(0, 1.08 * max(axes.dataLim.y1, *levels, 0) or 1)
    axes.grid()
    if levels:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22))
