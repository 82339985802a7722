import json

import pytest

from ridgelab import RidgelabError
from ridgelab_cli.batch_file import read_batch

BASE = {"target": {"formula": "x"}, "tolerance": 0.001, "barron": "off", "labels": {"név": "no"}}
YAML = "base:\n  target: {formula: x}\n  tolerance: 1e-3\n  barron: off\n  labels: {név: no}\ngrid:\n  seed: [0, 1]\n"
JSON = json.dumps({"base": BASE, "grid": {"seed": [0, 1]}}, indent="\t", ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "text"), [("a.yaml", YAML), ("a.JSON", JSON)], ids=["yaml", "json"])
def test_files_as_people_save_them(tmp_path, name, text, newline, encoding):
    (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
    assert read_batch(tmp_path / name) == (BASE, {"seed": [0, 1]})


def test_a_bare_list_is_a_list_of_jobs(tmp_path):
    (tmp_path / "a.yml").write_text("- &first {width: 4, seed: 1}\n- {<<: *first, width: 8}")
    assert read_batch(tmp_path / "a.yml") == ([{"width": 4, "seed": 1}, {"width": 8, "seed": 1}], None)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.yaml", "", "not a batch"),
        ("a.yaml", "base: {}\ngird: {}", "gird"),
        ("a.yaml", "base:\n\twidth: 1", "line 2"),
        ("a.yaml", YAML + "  seed: [2]", "duplicate key"),
        ("a.json", '{"jobs": [], "jobs": []}', "twice"),
        ("a.json", '{"jobs": [{},]}', "line 1"),
        ("a.json", "[" * 100_000, "cannot be read"),
        ("a.yaml", "jobs: [sin(x)]", "job 0"),
        ("a.yaml", "jobs: &all [*all]", "values"),
        ("a.yaml", "jobs: !!python/object/apply:os.getpid []", "constructor"),
    ],
    ids=lambda part: part[:20],
)
def test_a_bad_file_names_its_cause(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with pytest.raises(RidgelabError, match=words):
        read_batch(tmp_path / name)
