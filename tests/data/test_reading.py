"""Files as people save them give the clean file's table, or a message that names the cause."""

import io
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ridgelab_schemas.problem import Refusal
from ridgelab_service.reading import read_table

ROWS = [[0.5, 1200.25, -3.0], [1.25, 15000.0, 4e-05], [2.0, 987654.5, 7.0]]
CLEAN = "a,b,c\n0.5,1200.25,-3\n1.25,15000,4e-05\n2,987654.5,7\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("reading") / "upload"

    def read(content, decimal=None):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        summary, columns = read_table(path, decimal)
        return [column.name for column in summary.columns], np.transpose(columns).tolist(), summary

    return read


def npz(**arrays):
    np.savez_compressed(content := io.BytesIO(), **arrays)
    return content.getvalue()


def xlsx(*rows, far=None):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Runs")
    for row in rows:
        sheet.append(row)
    if far:
        sheet[far] = 1
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(name, *pieces):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, b"".join(pieces))
    return content.getvalue()


def claiming(content, size):
    """The archive, with its directory saying that the last member unpacks to `size` bytes."""
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + size.to_bytes(4, "little") + content[at + 4 :]


def npy_header(shape):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return header.getvalue()


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "blanks": "  " + CLEAN.replace(",", " \t "),
    "numpy header": "# " + CLEAN.replace(",", " "),
    "comments": "# run 7, 2 May\n#" + CLEAN + "# the end\n",
    "decimal commas": GERMAN,
    "blanks and decimal commas": GERMAN.replace(";", " "),
    "quoted decimal commas": "".join(f'"{line}"\n' for line in GERMAN.replace(";", '","').split()),
    "thousands": 'a,b,c\n0.5,"1,200.25",-3\n1.25,"15,000",4e-05\n2,"987,654.5",7\n',
    "german thousands": "a;b;c\n0,5;1.200,25;-3\n1,25;15.000;4e-05\n2;987 654,5;7\n",
    "one column left with points": GERMAN.replace("0,5;", "0.5;").replace("1,25;", "1.25;"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Engine runs, 2024\n\n" + CLEAN,
    "padded title": "Engine runs;;\nRun;7;\n;;\n" + GERMAN,
    "title of three words": "Some engine runs\n\n" + CLEAN.replace(",", " "),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , ").strip(),
    "pandas index": "".join(f"{i},{line}\n" for i, line in zip(["", 7, 0, 2], CLEAN.split(), strict=True)),
    "R row names": "".join(f'"{i}",{line}\n' for i, line in zip(["", 1, 2, 3], CLEAN.split(), strict=True)),
    "units": CLEAN.replace("c\n", "c\n-,m,\n"),
    "fortran": CLEAN.replace("4e-05", "4D-05").replace("-3", "\N{MINUS SIGN}3"),
    "npz": npz(**dict(zip("abc", np.transpose(ROWS), strict=True)), seed=7),
    "records": npz(table=np.rec.fromrecords(ROWS, names="a,b,c")),
    "xlsx": xlsx(["Engine runs"], [], [None, "a", "b", "c"], *([None, *row] for row in ROWS)),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_clean_table(read, form):
    assert read(SAVED[form])[:2] == (["a", "b", "c"], ROWS)


def test_columns_without_names_are_numbered(read):
    names, rows, summary = read(GERMAN.removeprefix("a;b;c\n"))
    assert (names, rows) == (["column1", "column2", "column3"], ROWS)
    assert "no header" in summary.notes[0]
    assert read(npz(X=np.array(ROWS)[:, :2], y=np.array(ROWS)[:, 2:]))[:2] == (["X1", "X2", "y"], ROWS)
    assert read(CLEAN.replace("a,b,c", "0,1,2"))[:2] == (["0", "1", "2"], ROWS)
    assert read("0,1,2\n3,4,5\n")[1] == [[0, 1, 2], [3, 4, 5]]


def test_a_first_column_without_a_name_is_kept_unless_it_is_an_index(read):
    assert "skipped as an index" in read(SAVED["pandas index"])[2].notes[0]
    assert read(",a,b\n0.5,1,2\n1,3,4\n")[0] == ["column1", "a", "b"]
    assert read(",a\n0,1\n1,3\n")[0] == ["column1", "a"]


def test_bad_cells_are_named_by_row_and_column(read):
    summary = read("x,kind,y\noops,cat,1\n2,dog,\n\n3,,inf\n#N/A,Cat,1e999\n5,cat,6\n")[2]
    bad = [(cell.row, cell.column, cell.text) for cell in summary.bad_cells]
    assert bad == [
        (1, "x", "oops"),
        (4, "x", "#N/A"),
        (3, "kind", ""),
        (2, "y", ""),
        (3, "y", "inf"),
        (4, "y", "1e999"),
    ]
    x, kind, y = summary.columns
    assert (x.min, x.max, x.bad_cells, y.kind, kind.classes) == (2, 5, 2, "number", ["Cat", "cat", "dog"])
    assert "spelt differently" in summary.notes[0]


WITH_NULS = {"x": ["3", "45", "6", "1\x002"], "kind": ["cat", "cat\0fish", "\0dog", "zebra"]}
ROWS_WITH_NULS = [list(WITH_NULS), *zip(*WITH_NULS.values(), strict=True)]
SAVED_WITH_NULS = {
    "csv": "\n".join(map(",".join, ROWS_WITH_NULS)),
    "xlsx": xlsx(*([cell.replace("\0", "_x0000_") for cell in row] for row in ROWS_WITH_NULS)),
    **{
        f"npz {kind}": npz(**{name: np.array(cells, kind) for name, cells in WITH_NULS.items()})
        for kind in ("<U9", ">U9", "S9")
    },
}


@pytest.mark.parametrize("form", SAVED_WITH_NULS)
def test_a_cell_with_a_nul_is_bad_and_is_never_cut_short(read, form):
    _, rows, summary = read(SAVED_WITH_NULS[form])
    np.testing.assert_array_equal(rows, [[3, 0], [45, np.nan], [6, np.nan], [np.nan, 1]])
    assert summary.columns[1].classes == ["cat", "zebra"]
    assert [(cell.row, cell.text) for cell in summary.bad_cells] == [(4, "1\x002"), (2, "cat\0fish"), (3, "\0dog")]


def test_a_column_of_nothing_but_nuls_has_no_classes(read):
    column = read("x,kind\n1,\0\n2,a\0\n")[2].columns[1]
    assert (column.classes, column.bad_cells) == (None, 2)


def test_an_ambiguous_mark_takes_an_option(read):
    content = "a;b\n1,234;5\n2,500;6\n"
    with pytest.raises(Refusal, match=r"Row 1 of 'a' holds 1,234.*`decimal`"):
        read(content)
    assert [read(content, mark)[1][0][0] for mark in ("point", "comma")] == [1234, 1.234]


REFUSED = {
    "empty": ("", "no numbers"),
    "header alone": ("a,b\n", "no numbers"),
    "ragged": (CLEAN + "1,2\n", "Row 4 has 2 cells"),
    "unquoted decimal commas": ("a,b\n1,5,2,5\n3,5,4,5\n", "Line 1 has 2 cells, and the rows below it have 4"),
    "two headers": ("a,b\nm,kg\n1,2\n", "Lines 1 and 2 could both be the header"),
    "repeated name": ("a,a\n1,2\n", "2 columns are named 'a'"),
    "utf-16": (CLEAN.encode("utf-16"), "not UTF-8"),
    "old excel": (b"\xd0\xcf\x11\xe0....", "old or password-protected"),
    "too wide": (",".join(["1"] * 1001), "over 1,000 columns"),
    "pickled": (npz(a=np.array([{}, 1])), "pickled"),
    "unequal arrays": (npz(a=np.ones(3), b=np.ones(4)), "'b' has 4 rows"),
    "complex": (npz(a=np.ones(3) * 1j), "complex128"),
    "no text": (npz(a=np.array([b"\xff"])), "not valid text"),
    "half a character": (npz(a=np.array(["\ud800"])), "not valid text"),
    "beyond unicode": (npz(a=np.array([2**30], "<u4").view("<U1")), "not valid text"),
    "nul in a name": ("a\0b,c\n1,2\n", "holds a NUL"),
    "too long": (npz(a=np.zeros(2_000_001, np.int8)), "over 2,000,000 rows"),
    "cut short": (SAVED["npz"][:-30], "damaged"),
    "array bomb": (zipped("a.npy", npy_header((10**13,))), "damaged"),
    "zip bomb": (claiming(SAVED["xlsx"], 2**31), "Unpacked, the archive has over"),
    "sheet bomb": (xlsx(["a"], [1], far="XFD1048576"), "reaches too far"),
    "other zip": (zipped("table.csv", CLEAN.encode()), "neither a workbook nor"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_refusal_names_the_cause(read, fault):
    content, cause = REFUSED[fault]
    with pytest.raises(Refusal, match=cause):
        read(content)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2), min_size=1),
    st.sampled_from(",;\t |"),
)
def test_every_float_survives(read, rows, delimiter):
    assert read("\n".join(delimiter.join(map(str, row)) for row in [["x", "y"], *rows]))[:2] == (["x", "y"], rows)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*'12,,;. \t"#a-\0', "\n", "\n", "\r", "1,000", "nan"]), max_size=30))
def test_any_text_is_read_or_refused(read, pieces):
    try:
        names, rows, summary = read("".join(pieces))
    except Refusal:
        return
    assert np.shape(rows) == (summary.rows, len(names))
