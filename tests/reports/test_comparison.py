"""Pooled tables and plots of jobs whose errors are known in closed form."""

import math
import subprocess
from xml.etree import ElementTree

import pytest
from fontTools.ttLib import TTFont
from matplotlib.font_manager import findfont, fontManager
from support.lab import SINE
from support.servers import program

from ridgelab_schemas.request import JobRequest
from ridgelab_service.reports.comparison import Comparison
from ridgelab_service.reports.drawing import convergence
from ridgelab_service.reports.drawing.style import rendered
from ridgelab_service.reports.latex_text import escaped
from ridgelab_service.reports.rows import summary_rows
from ridgelab_service.reports.sheets import sheets
from ridgelab_service.reports.typesetting import as_html, as_latex, scientific

MARKUP = [r"$\frac{$", "$x^2$", r"\input{/none}%", "<script>alert(1)</script>", "_a & #b ~ ]]> -->", "[1] \x07 \\$"]
FOREIGN = ["Größe façade Ångström Łódź", "\u03b1 ≤ 5 µm² ± 1 °C", "ширина", "宽度 🙂"]


def job(errors, state="succeeded", theory=2.0, baselines=None, **fields):
    """`errors` by width."""
    history = [{"width": width, "error": error} for width, error in errors.items()]
    rate = {"observed": 2 + fields.get("seed", 0) / 10, "theory": theory}
    result = (
        {**history[-1], "history": history, "rate": rate, "barron": None, "baselines": baselines} if errors else None
    )
    request = JobRequest.model_validate(SINE | fields).model_dump(mode="json")
    return {"index": 0, "state": state, "request": request, "result": result}


def power_law(constant, exponent=2, widths=(1, 2, 4, 8)):
    return {width: constant * width**-exponent for width in widths}


def compared(*jobs):
    return Comparison({**own, "index": index} for index, own in enumerate(jobs))


def words(comparison, by_parameters=False):
    svg = ElementTree.fromstring(rendered(lambda: convergence.draw(comparison, by_parameters, True), "svg"))
    assert not list(svg.iterfind(".//{*}script"))
    return ["".join(element.itertext()) for element in svg.iterfind(".//{*}text")]


def test_seeds_are_pooled_once_each():
    comparison = compared(*(job(power_law(1 + seed), seed=seed) for seed in (0, 1, 2, 2)), job({}, "failed"))
    *_, last = rows = list(summary_rows(comparison, True))
    assert [row["order"] for row in rows] == [None, *[pytest.approx(2)] * 3]
    assert (last["seeds"], last["parameters"], last["error_min"], last["error_max"]) == (3, 24, 1 / 64, 3 / 64)
    assert (last["error"], last["error_sd"]) == pytest.approx((2 / 64, 1 / 64))
    assert (last["rate.observed"], last["rate.observed_sd"]) == pytest.approx((2.1, 0.1))
    latex = as_latex(sheets(comparison, True))
    assert r"8 & $(3.12 \pm 1.56)\times10^{-2}$ & $2.00$" in latex
    assert "over 3 seeds. Jobs left out: 1 failed." in latex


def test_a_seed_that_stops_early_does_not_bend_the_order():
    comparison = compared(job(power_law(1)), job(power_law(100, widths=(1, 2, 4)), "cancelled", seed=1))
    *_, last = summary_rows(comparison, True)
    assert (last["seeds"], last["order"]) == (1, pytest.approx(2))
    assert "[1]" in as_html(sheets(comparison, True))
    assert "only some seeds" in words(comparison)


@pytest.mark.parametrize(
    ("value", "deviation", "shown"),
    [
        (9.996e-4, 1e-4, "(1.00 ± 0.10)\u00d710<sup>\u22123</sup>"),
        (0.0, 0.0, "0"),
        (2e300, None, "2.00\u00d710<sup>300</sup>"),
    ],
)
def test_a_number_and_its_spread_share_a_power_of_ten(value, deviation, shown):
    assert scientific(value, deviation).html == shown


def test_the_drawn_slope_is_the_theorem_s_and_the_bound_is_drawn():
    sampled = job(power_law(1, 3), theory=0.5)
    for row in sampled["result"]["history"]:
        row["bound"] = 7 / math.sqrt(row["width"])
    [axes] = convergence.draw(compared(sampled), False, True).axes
    by_style = {line.get_linestyle(): line.get_xydata() for line in axes.lines}
    (left, top), (right, bottom) = by_style["--"]
    assert math.log(top / bottom) / math.log(right / left) == pytest.approx(0.5)
    assert by_style[":"][-1] == pytest.approx([8, 7 / 8**0.5])
    assert by_style["-"][-1] == pytest.approx([8, 8**-3])


def test_each_problem_gets_a_panel_with_its_baselines_once():
    ladder = {"fem": [{"parameters": n, "error": n**-1.0, "degree": 1} for n in (4, 9, 25)], "polynomial": []}
    comparison = compared(
        *(
            job(power_law(1), baselines=ladder, domain={"cube": {"dim": dim}}, dictionary={"power": power})
            for dim in (2, 3)
            for power in (1, 2)
        )
    )
    curves = ["ReLU", "ReLU²", "finite elements, degree 1"]
    assert {panel.title: [curve.name for curve in panel.curves] for panel in comparison.panels} == {
        "[0, 1]²": curves,
        "[0, 1]³": curves,
    }
    for by_parameters, ends in {False: [8, 8, 25], True: [40, 40, 25]}.items():
        axes = convergence.draw(comparison, by_parameters, True).axes[1]
        assert [line.get_xdata()[-1] for line in axes.lines[:3]] == ends
    assert r"25 & $4.00\times10^{-2}$ & $1.00$" in as_latex(sheets(comparison, True))


def test_many_settings_are_bundled_and_the_table_says_what_it_leaves_out():
    comparison = compared(
        *(job(power_law(1 + n), dictionary={"power": 1 + n % 2}, tolerance=1e-9 * (1 + n)) for n in range(230))
    )
    assert {"ReLU", "ReLU²"} <= set(words(comparison))
    page = as_html(sheets(comparison, True))
    assert page.count("<tr><td") == 200
    assert "30 more settings" in page
    assert len(list(summary_rows(comparison, False))) == 230


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("errors", [{1: 0.0}, {1: 1.0, 2: 0.0}, {1: 1e-300, 4096: 1e150}])
def test_extreme_errors_are_drawn(errors):
    assert "network" in words(compared(job(errors)))


def test_labels_stay_text_in_svg_and_html():
    labels = MARKUP + FOREIGN
    comparison = compared(*(job(power_law(1 + n), labels={"$k$": label}) for n, label in enumerate(labels)))
    expected = {f"$k$ = {label}".replace("\x07", r"\x07") for label in labels}
    assert expected <= set(words(comparison))
    page = ElementTree.fromstring(f"<div>{as_html(sheets(comparison, True))}</div>")
    assert expected <= {cell.text for cell in page.iter("td")}


def test_the_latex_compiles_with_booktabs_alone_and_prints_labels_as_they_are(tmp_path):
    labels = [*MARKUP, *FOREIGN]
    comparison = compared(*(job(power_law(1 + n), labels={"k": label}) for n, label in enumerate(labels)))
    # Every character that has a translation, and some that have none.
    alphabet = " ".join(map(escaped, map(chr, [*range(0x250), *range(0x370, 0x400), *range(0x2000, 0x2270)])))
    body = as_latex(sheets(comparison, True)) + rf"\clearpage {alphabet}"
    assert body.isascii()
    preamble = r"\documentclass{article}\usepackage{booktabs}\pdfpagewidth=40cm\hoffset=8cm"
    (tmp_path / "t.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}")
    run = subprocess.run([program("pdflatex"), "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert run.returncode == 0, run.stdout.decode()[-2000:]
    assert "Missing character" not in (tmp_path / "t.log").read_text()
    printed = subprocess.check_output([program("pdftotext"), "t.pdf", "-"], cwd=tmp_path, text=True)
    for text in (r"\input{/none}%", "<script>alert(1)</script>", r"$\frac{$", "\u03b1 ≤ 5", "[U+5BBD]"):
        assert text in printed


def test_baselines_are_shown_at_width_0():
    alone = job({1: 1.0}, baselines={"polynomial": [{"parameters": n, "error": 10.0**-n} for n in (1, 2)]})
    alone["result"] |= {"width": 0, "history": []}
    comparison = compared(alone)
    rows = [(row["approximation"], row["error"]) for row in summary_rows(comparison, True)]
    assert rows == [("polynomial", 0.1), ("polynomial", 0.01)]
    assert "polynomials" in words(comparison)
    assert "network" not in words(comparison)
    assert "polynomials" in as_html(sheets(comparison, True))
    # The error of no network is the target's norm, which is not one to tabulate.
    assert scientific(1.0).html not in as_html(sheets(comparison, False))


def test_a_classifier_s_share_is_not_drawn_as_an_error_in_a_norm():
    classifier = job({4: 0.1}, domain=None, target={"dataset": "data_1", "inputs": ["x"], "label": "kind"})
    comparison = compared(job(power_law(1)), classifier)
    assert [panel.error_name for panel in comparison.panels] == ["L2 error", "held-out share misclassified"]
    assert "L2" not in comparison.panels[1].title


def test_too_many_problems_for_a_panel_each_get_one_for_each_kind_of_error():
    classifier = job({4: 0.1}, domain=None, target={"dataset": "data_1", "inputs": ["x"], "label": "kind"})
    waves = [
        job(power_law(size * n), target={"formula": f"sin({n}*x)"}, norm=norm)
        for n in range(1, 8)
        for norm, size in (("L2", 1), ("H1", 100))
    ]
    axes = convergence.draw(compared(*waves, classifier), False, True).axes
    assert [(own.get_title(), own.get_ylabel()) for own in axes] == [
        ("7 problems", "$L^{2}$ error"),
        ("7 problems", "$H^{1}$ error"),
        ("kind from x", "held-out share misclassified"),
    ]
    assert [own.lines[6].get_ydata()[0] for own in axes[:2]] == [7, 700]


def test_a_character_that_the_usual_font_lacks_is_taken_from_a_cjk_font(tmp_path, monkeypatch):
    font = TTFont(findfont("cmss10"))
    for record in font["name"].names:
        record.string = "WenQuanYi Micro Hei" if record.nameID == 1 else "WenQuanYi"
    for table in font["cmap"].tables:
        if table.isUnicode():
            table.cmap[ord("宽")] = "W"
    font.save(tmp_path / "cjk.ttf")
    monkeypatch.setattr(fontManager, "ttflist", list(fontManager.ttflist))
    fontManager.addfont(tmp_path / "cjk.ttf")
    comparison = compared(job({1: 1.0}, labels={"k": "宽"}), job({1: 2.0}))
    assert b"+WenQuanYi" in rendered(lambda: convergence.draw(comparison, False, False), "pdf")


def test_a_lone_point_shows_its_range_over_seeds():
    [axes] = convergence.draw(compared(job({8: 0.1}), job({8: 0.3}, seed=1)), False, False).axes
    assert axes.collections[-1].get_segments()[0].tolist() == [[8, 0.1], [8, 0.3]]
