"""What a job on a data set may ask for, and roughly what it costs."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

from ridgelab_schemas.dataset import MAX_CLASSES, MAX_NAME_CHARACTERS, MIN_ROWS, Column, Dataset, DatasetTarget
from ridgelab_schemas.dictionary import FiniteSpec
from ridgelab_schemas.domain import MAX_DIM
from ridgelab_schemas.model import Fault
from ridgelab_schemas.norm import Norm
from ridgelab_schemas.problem import some

if TYPE_CHECKING:
    from ridgelab_schemas.request import JobRequest


CROSS_VALIDATED_UP_TO = 1000
FOLDS = {"quick": 3, "standard": 5, "thorough": 10}
_EFFORT = {"quick": 0.4, "standard": 1.0, "thorough": 5.0}
# The sixth power of an input's range, times an output's, must stay within float64.
_INPUT_DIGITS, _OUTPUT_DIGITS = 30, 100


def table_conflicts(request: "JobRequest") -> Iterator[Fault]:
    """Whatever the table holds."""
    assert isinstance(request.target, DatasetTarget)
    if isinstance(request.dictionary, FiniteSpec):
        yield "dictionary", "A finite dictionary's atoms are formulas on a domain. Use a family of neurons."
    if Norm.named(request.norm).order:
        yield "norm", f"{request.norm} needs derivatives, and a table holds none. Use L2, L1, another Lp or Linf."
    if request.width == 0:
        yield "width", "A table has no norms apart from a fit. Give a width of at least 1."
    if request.method in ("sampling", "stratified"):
        yield "method", f"`{request.method}` needs a formula's Fourier transform. For a data set, use `auto`."
    if request.method in ("pure_greedy", "relaxed_greedy"):
        yield "method", f"`{request.method}` has no free bias and no penalty to validate. For a data set, use `oga`."
    if request.method == "gradient" and not (request.layers or request.target.label):
        yield "method", "For gradient training on a data set, give `layers`, such as [64], in place of `width`."
    if request.l1_bound and len(request.target.predicted) > 1:
        yield "l1_bound", "The bound is on the coefficients of one output. Fit each output in a job of its own."
    if "fem" in (request.baselines or []):
        yield "baselines", "`fem` needs the target between the rows. Use `polynomial` or `random_features`."


def column_faults(target: DatasetTarget, dataset: Dataset) -> Iterator[Fault]:
    """`target.inputs` is filled in."""
    if dataset.rows < MIN_ROWS:
        yield "dataset", f"A fit needs at least {MIN_ROWS} rows, and this data set has {dataset.rows}. Add rows."
    if not 1 <= len(target.inputs) <= MAX_DIM:
        yield "inputs", f"A fit takes 1 to {MAX_DIM} inputs, and there are {len(target.inputs)} other columns."
        return
    columns = {column.name: column for column in dataset.columns}
    for name in target.columns:
        field = "inputs" if name in target.inputs else "label" if target.label else "outputs"
        column = columns.get(name)
        fault = _unusable(column, field) or _spoilt(column, target, dataset) if column else _unknown(name, dataset)
        if fault:
            yield field, fault


def table_cost(request: "JobRequest", rows: int) -> tuple[float, int]:
    """CPU seconds, and the float64 values held at the peak."""
    assert isinstance(request.target, DatasetTarget)
    width, columns = min(request.neurons, rows), len(request.target.columns)
    parameters = 1.5 * width * (len(request.target.inputs) + 2)
    fits = 1 + FOLDS[request.effort] if rows <= CROSS_VALIDATED_UP_TO else 1
    work = 0.3 + 2e-3 * parameters + 6e-8 * min(parameters, 5000) ** 2 * width + 3e-7 * rows * width
    matrices = 3 * min(parameters, 2**14 if len(request.target.inputs) <= 3 else 5000) ** 2 + 5 * (6 * width) ** 2
    return fits * work * _EFFORT[request.effort], int(rows * (8 * columns + 16) + matrices)


def _unknown(name: str, dataset: Dataset) -> str:
    names = [column.name for column in dataset.columns]
    folded = {other.casefold(): other for other in names}
    close = get_close_matches(name.casefold(), folded, 1)
    hint = f"Did you mean {folded[close[0]]!r}? " if close else ""
    return f"There is no column {name!r}. {hint}The columns are {some([repr(other) for other in names])}."


def _unusable(column: Column, field: str) -> str | None:
    name = repr(column.name)
    if column.min is None or column.max is None:
        if field != "label":
            example = f", such as {column.classes[0]!r}," if column.classes else ""
            what = f"holds text{example} and not numbers" if column.kind == "text" else "holds no numbers"
            remedy = "List the `inputs` without it" if field == "inputs" else "To classify by it, give it as `label`"
            return f"{name} {what}. {remedy}, or correct the file."
        if not column.classes:
            limits = f"2 to {MAX_CLASSES} classes, with names of up to {MAX_NAME_CHARACTERS} characters"
            return f"{name} cannot be a label, which has {limits}. Choose another column."
    if field == "label":
        is_single = len(column.classes) == 1 if column.classes else column.min == column.max
        return f"{name} has one class only. Choose another column." if is_single else None
    assert column.min is not None
    assert column.max is not None
    digits, span = _INPUT_DIGITS if field == "inputs" else _OUTPUT_DIGITS, column.max - column.min
    if max(-column.min, column.max) > 10.0**digits or 0 < span < 10.0**-digits:
        limits = f"Its size and range must lie between 1e-{digits} and 1e{digits}"
        return f"{name} runs from {column.min:g} to {column.max:g}. {limits}. Change its unit."
    return None


def _spoilt(column: Column, target: DatasetTarget, dataset: Dataset) -> str | None:
    if not column.bad_cells or target.skip_bad_rows:
        return None
    places = ", ".join(str(cell) for cell in dataset.bad_cells if cell.column == column.name)
    cause = f"{column.name!r} has bad cells, {column.bad_cells:,} in all: {places}."
    return f"{cause} Correct them, or set `skip_bad_rows` to leave those rows out."
