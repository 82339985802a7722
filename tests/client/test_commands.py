import csv
import io
import json
import subprocess
import sys
from decimal import ROUND_CEILING, ROUND_FLOOR
from pathlib import Path

import pytest
from support.lab import SINE, UNDEFINED
from typer import BadParameter

from ridgelab import Network
from ridgelab_cli.domains import domain_from_options
from ridgelab_schemas.naming import format_bound

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def variables(lab):
    return {"RIDGELAB_URL": lab.url, "RIDGELAB_TOKEN": lab.add_user()}


@pytest.fixture
def ridgelab(lab, variables):
    def run(*arguments, status=0):
        done = lab.run(*arguments, **variables)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if status == 2 else done.stdout

    return run


def test_fit_prints_the_table_and_the_job_can_be_taken_further(ridgelab, tmp_path):
    table = ridgelab("fit", "-sin(pi*x)", "--width", 16, "--power", 2, "--box", "-1,1")
    [job] = json.loads(ridgelab("list", "--json"))
    for text in ("-sin(pi*x) on [-1, 1], ReLU^2", f"{job['result']['error']:.3e}", "theory 3.00", "variation_seminorm"):
        assert text in table
    ridgelab("download", job["id"], "--width", 4, "-o", tmp_path / "network.json")
    assert Network.model_validate_json((tmp_path / "network.json").read_text()).width == 4
    assert json.loads(ridgelab("download", job["id"], "certificate"))["points"]
    larger = ridgelab("continue", job["id"], "--width", 32, "--detach").strip()
    assert json.loads(ridgelab("watch", larger, "--json"))["result"]["width"] == 32
    ridgelab("delete", larger)
    assert "no job" in ridgelab("show", larger, status=2)


def test_the_exit_status_tells_failure_from_refusal(ridgelab, tmp_path):
    assert "finite" in ridgelab("fit", "sqrt(x)", status=1)
    assert "position 2" in ridgelab("fit", "2x", status=2)
    (tmp_path / "jobs.json").write_text(json.dumps([SINE, UNDEFINED]))
    batch = json.loads(ridgelab("batch", tmp_path / "jobs.json", "--json", status=1))
    assert "#1 " in ridgelab("retry", batch["id"], status=1)


def test_the_example_batch_file(ridgelab):
    assert "6 job(s)" in ridgelab("batch", EXAMPLES / "sweep.yaml", "--dry-run")
    assert json.loads(ridgelab("list", "--batches", "--json")) == []
    batch = ridgelab("batch", EXAMPLES / "sweep.yaml", "--detach").strip()
    assert f"{batch}: 6 succeeded" in ridgelab("batch", EXAMPLES / "sweep.yaml")
    rows = list(csv.DictReader(io.StringIO(ridgelab("download", batch, "--no-history"))))
    assert [row["dictionary.power"] for row in rows] == list("112233")


def test_the_example_script(lab, variables):
    output = subprocess.check_output(
        [sys.executable, EXAMPLES / "sweep.py"], env=lab.environment | variables, text=True
    )
    assert [float(line.split()[-1]) for line in output.splitlines()[-3:]] == [2, 3, 4]


def test_labels_stay_text_on_a_terminal(office, tmp_path):
    jobs = [SINE | {"labels": {"[red]": text}} for text in ("[/bold]:smile:", "\x1b[2J")]
    batch = office.client(office.add_user()).sweep(jobs)
    shown = office.run("show", batch.id).stdout
    assert all(text in shown for text in ("labels.[red]", "[/bold]:smile:", "\\x1b[2J"))
    assert "2 cancelled" in office.run("cancel", batch.id).stdout


@pytest.mark.parametrize(
    ("formula", "box", "radius", "center", "dim", "domain"),
    [
        ("exp(x)", [], None, None, None, {"box": [[-1, 1]]}),
        ("x1*z", ["0,1/2"], None, None, None, {"box": [[0, 0.5]] * 3}),
        ("x", ["0,1", "[-2, 2]"], None, None, None, {"box": [[0, 1], [-2, 2]]}),
        ("sum(xi)", [], 2, None, 5, {"ball": {"dim": 5, "radius": 2, "center": None}}),
        ("x", [], 1, "1,2", None, {"ball": {"dim": 2, "radius": 1, "center": [1, 2]}}),
    ],
)
def test_domains_from_options(formula, box, radius, center, dim, domain):
    assert domain_from_options(formula, "formula", box, radius, center, dim) == domain


def test_a_gallery_target_keeps_its_own_domain_in_its_own_dimension():
    assert domain_from_options("borehole", "gallery", [], None, None, 8) is None
    assert domain_from_options("gaussian", "gallery", [], None, None, 3) == {"box": [[-1, 1]] * 3}


@pytest.mark.parametrize(("formula", "box"), [("sum(xi)", []), ("x", ["0,0,5"]), ("x", ["0 1"]), ("x", ["0,x"])])
def test_doubtful_domains_are_refused(formula, box):
    with pytest.raises(BadParameter):
        domain_from_options(formula, "formula", box, None, None, None)


def test_a_printed_bound_is_still_a_bound():
    assert (format_bound(1.9999999, ROUND_FLOOR), format_bound(2.0000001, ROUND_CEILING)) == ("1.99999", "2.00001")
