"""The manual's snippets, run as a reader would, and its links."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from ridgelab import Network
from ridgelab_schemas.request import JobRequest
from ridgelab_store.settings import Settings

ROOT = Path(__file__).parents[2]
PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TOO_HEAVY = re.compile(r"^(make|pip|docker|python benchmarks)\b", re.MULTILINE)


def snippets(page, language):
    blocks = re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.DOTALL)
    return "\n".join(block for block in blocks if not TOO_HEAVY.search(block))


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page, "python") or snippets(page, "sh")])
def test_the_snippets_run(lab, tmp_path, monkeypatch, page):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    script = tmp_path / "snippets.py"
    script.write_text(snippets(page, "python"))
    commands = snippets(page, "sh").replace("http://127.0.0.1:8000", lab.url).replace("~/.ridgelab", str(lab.home))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with mock.patch.dict(os.environ, lab.environment, clear=True, PATH=path):
        # In this process, which has the libraries loaded already.
        runpy.run_path(str(script))
        subprocess.run(["bash", "-euo", "pipefail", "-c", commands], check=True)


def test_the_documents_shown_are_valid():
    assert JobRequest.model_validate_json(snippets("api", "json")).width == 128
    assert Network.model_validate_json(snippets("networks", "json"))([1, 0]) == pytest.approx(1.5 * 0.49 - 2 * 0.49)
    _comment, batch = (ROOT / "examples/sweep.yaml").read_text().split("\n", 1)
    assert snippets("batches", "yaml") == batch


def test_the_settings_and_their_defaults_are_those_listed():
    listed = dict(re.findall(r"^\| `RIDGELAB_(\w+)` \| (.*?) \|", PAGES["operations"].read_text(), re.MULTILINE))
    defaults = {name: field.default for name, field in Settings.model_fields.items()}
    assert set(listed) == {"HOME", *map(str.upper, defaults)}
    fixed = {name: default for name, default in defaults.items() if default is not None}
    read = Settings(**{name: listed[name.upper()].strip("`") for name in fixed})
    assert {name: getattr(read, name) for name in fixed} == fixed


def anchors(file):
    headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES.values():
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)
    assert set(re.findall(r"\| \[.*?\]\(docs/(\w+)\.md\)", PAGES["README"].read_text())) == set(PAGES) - {"README"}


def test_the_error_falls_to_zero_at_the_gauge_norm(lab, capsys):
    with mock.patch.dict(os.environ, lab.environment, clear=True):
        runpy.run_path(str(ROOT / "examples" / "stable_approximation.py"))
    lines = capsys.readouterr().out.splitlines()
    bounds, _, errors = zip(*(map(float, line.split()) for line in lines[2:]), strict=True)
    assert bounds[-2] == pytest.approx(5, abs=1e-3)
    assert list(errors[:-1]) == sorted(errors[:-1], reverse=True)
    assert errors[-2] < 1e-10 < 1e-4 < errors[-3]
