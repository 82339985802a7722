"""The domain that `fit`'s options describe."""

import re
from typing import Any

from typer import BadParameter

from ridgelab.request import TextKind
from ridgelab_schemas.domain import MAX_DIM
from ridgelab_schemas.formula import FormulaError, parse_formula
from ridgelab_schemas.gallery import GALLERY


def domain_from_options(
    target: str, kind: TextKind, box: list[str], radius: float | None, center: str | None, dim: int | None
) -> dict[str, Any] | None:
    """None where the target's own domain holds."""
    if kind != "formula" and not (box or center or dim) and radius is None:
        return None
    if kind not in ("formula", "gallery"):
        raise BadParameter("A table or a mesh brings its own domain. Leave out --box, --ball, --center and --dim.")
    if kind == "gallery":
        own = GALLERY[target].domain
        if not box and radius is None:
            if dim == own.dim and not center:
                return None
            radius, box = (own.ball.radius, []) if own.ball else (None, ["{},{}".format(*own.bounds[0])])
        dim = dim or (None if center or len(box) > 1 else own.dim)
    if radius is not None:
        if box:
            raise BadParameter("Give --box or --ball, not both.")
        middle = _numbers(center, "--center") if center else None
        return {"ball": {"dim": dim or len(middle or []) or _implied_dim(target), "radius": radius, "center": middle}}
    if center:
        raise BadParameter("It belongs with --ball.", param_hint="--center")
    sides = [_numbers(side, "--box") for side in box or ["-1,1"]]
    if any(len(side) != 2 for side in sides):
        raise BadParameter("Write LOW,HIGH, as in --box 0,1.5. Repeat --box for each coordinate.", param_hint="--box")
    if len(sides) > 1 and dim not in (None, len(sides)):
        raise BadParameter(f"There are {len(sides)} of them, and --dim is {dim}.", param_hint="--box")
    return {"box": sides if len(sides) > 1 else sides * (dim or _implied_dim(target))}


def _numbers(text: str, option: str) -> list[float]:
    """Each may be a constant formula, such as 2*pi."""
    try:
        programs = [parse_formula(part, MAX_DIM) for part in text.strip("[] ").split(",")]
    except FormulaError as error:
        raise BadParameter(f"Write numbers with commas between them. {error}", param_hint=option) from None
    if any(len(program.instructions) > 1 or program.instructions[0].operation != "constant" for program in programs):
        raise BadParameter("Write numbers, not variables.", param_hint=option)
    return [program.instructions[0].value for program in programs]


def _implied_dim(formula: str) -> int:
    names = set(re.findall(r"\b[A-Za-z_]\w*", formula))
    if names & {"sum", "prod", "d"}:
        raise BadParameter("This formula suits any dimension, so say which.", param_hint="--dim")
    axes = [int(name[1:]) for name in names if re.fullmatch(r"x[0-9]{1,3}", name)]
    return min(MAX_DIM, max([1, *axes, *("xyz".index(name) + 1 for name in names & {"x", "y", "z"})]))
