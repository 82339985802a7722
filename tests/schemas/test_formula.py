import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ridgelab_schemas.formula import MAX_LENGTH, FormulaError, parse_formula
from ridgelab_schemas.formula.vocabulary import FUNCTIONS

X, Y, Z = POINT = (0.3, -0.7, 2.0)


def value(text, point=POINT):
    return parse_formula(text, len(point))([point])[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -(X**2)),
        ("z^2^3", 256),
        ("z**-x", Z**-X),
        ("-2^2", -4),
        ("x-y-z", X - Y - Z),
        ("x/y/z", X / Y / Z),
        ("x/y*z", X / Y * Z),
        ("1/3", 1 / 3),
        ("x1+x2*x3", X + Y * Z),
        ("1e-3 + .5 + 2. + 1E2", 102.501),
        ("pi*e", math.pi * math.e),
        ("x +\n\ty", X + Y),
        ("(x<0.3) + 2*(x<=0.3) + 4*(x==0.3) + 8*(x!=0.3) + 16*(x>y) + 32*(y>=x)", 22),
        ("y < x < z", 1),
        ("z > x < y", 0),
        ("1 + x < z", 1),
        ("min(x, y, z) + max(x, y) + relu(y) + sign(y) + abs(y)", X - 1),
        ("where(y > 0, sqrt(y), z)", Z),
        ("sum(i*xi^2)/d", (X**2 + 2 * Y**2 + 3 * Z**2) / 3),
        ("prod(xi - x1 + 1)", (Y - X + 1) * (Z - X + 1)),
        ("sum((xi - sum(xi)/d)^2)", 3 * np.var(POINT)),
        ("sum(2)", 6),
        ("ln(z) + log2(8) + log10(100)", math.log(Z) + 5),
        ("cbrt(-4*z) + ceil(y) + floor(y)", -3),
        ("sigmoid(x) + atan2(y, x) + pow(z, 3)", 1 / (1 + math.exp(-X)) + math.atan2(Y, X) + 8),
    ],
)
def test_formulas_read_as_in_mathematics(text, expected):
    assert value(text) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if FUNCTIONS[name][0] == 1 and name != "prod"])
def test_functions_agree_with_the_standard_library_and_with_constant_folding(name):
    x = 1.3 if name.endswith("cosh") else 0.3
    assert value(f"{name}(x)", [x]) == pytest.approx(value(f"{name}({x})", [0]), rel=1e-14)
    if reference := getattr(math, name.replace("arc", "a"), None):
        assert value(f"{name}(x)", [x]) == pytest.approx(reference(x), rel=1e-14)


@pytest.mark.parametrize("text", ["sqrt(y) > 0", "sign(log(y))", "where(sqrt(y), 1, 2)", "max(sqrt(y), 0)", "y^0.5"])
def test_an_undefined_value_never_turns_into_a_number(text):
    assert math.isnan(value(text))


@pytest.mark.parametrize(
    ("text", "position", "hint"),
    [
        ("2x", 2, "2*x"),
        ("sinn(x)", 1, "`sin`"),
        ("1,5*x", 2, "1.5"),
        ("x + x3", 5, "x1..x2"),
        ("x0", 1, "x1..x2"),
        ("xy", 1, "x*y"),
        ("9**9**9**9", 4, "1e308"),
        ("x + 1e999", 5, "1e308"),
        ("", 1, "missing"),
        ("sin(x", 6, "bracket"),
        ("x)", 2, "bracket"),
        ("np.sin(x)", 3, "prefix"),
        ("y = x", 3, "right-hand"),
        ("x\N{MINUS SIGN}1", 2, "ASCII"),
        ("xi^2", 1, "sum("),
        ("x(1-x)", 1, "x*("),
        ("sin", 1, "sin(...)"),
        ("max(x)", 1, "2 or more"),
        ("__import__('os')", 12, "ASCII"),
        ("x" * 1_000_000, MAX_LENGTH + 1, "limit"),
    ],
    ids=lambda part: str(part)[:20],
)
def test_mistakes_get_a_position_and_a_hint(text, position, hint):
    with pytest.raises(FormulaError) as error:
        parse_formula(text, 2)
    assert error.value.position == position
    assert hint in str(error.value)


@pytest.mark.parametrize(("before", "after"), [("(", ")"), ("abs(", ")"), ("--", ""), ("", "^1"), ("", "+0*x")])
def test_depth_is_no_trouble(before, after):
    assert value(before * 5000 + "x" + after * 5000) == X


def test_unrolled_sums_are_bounded():
    with pytest.raises(FormulaError, match="operations"):
        parse_formula("sum(" + "sin(" * 2000 + "xi" + ")" * 2001, 100)


TOKENS = [*FUNCTIONS, *"xyzide012+-*/^<(()),. ", "x1", "x9", "xi", "pi", "2.5", "1e308", "1e-320", "**", "<=", "!="]


def test_formulas_of_one_shape_keep_their_own_digits():
    assert [value(text) for text in ("x1*1.5e1", "x2*2.5e0", "x3*0.5e2")] == [15 * X, 2.5 * Y, 50 * Z]
    with pytest.raises(FormulaError, match="`37`"):
        value("x 37")


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(st.text(max_size=20) | st.lists(st.sampled_from(TOKENS), max_size=12).map("".join), st.integers(1, 4))
def test_any_text_gives_a_program_or_a_formula_error(text, dim):
    try:
        outcome = parse_formula(text, dim)(np.zeros((2, dim))).shape == (2,)
    except FormulaError as error:
        outcome = 1 <= error.position <= len(text) + 1
    assert outcome


def grow(parts):
    return (
        st.builds("{}{}{}".format, parts, st.sampled_from(["+", "-", "*", " * -", "**2*", "/3.0**0.5-"]), parts)
        | st.builds("{}({})".format, st.sampled_from(["", "-", "sin", "abs", "tanh", "atan"]), parts)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), parts, parts)
    )


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.recursive(st.sampled_from(["x", "y", "z", "0.5", "3.0", "pi"]), grow, max_leaves=12))
def test_generated_formulas_agree_with_python(text):
    expected = eval(text, vars(math) | {"x": X, "y": Y, "z": Z})
    assert value(text) == value(text.replace("**", "^")) == pytest.approx(expected, rel=1e-9, abs=1e-9)
