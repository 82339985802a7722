"""Every kind of job keeps its tensors on the device that it is given, and measures alike on each."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from support.second_device import DEVICE, SecondDevice

from ridgelab_numerics.export import user_network
from ridgelab_numerics.job import fit
from ridgelab_numerics.maximum import largest_error
from ridgelab_numerics.problem import pose
from ridgelab_numerics.report import reporting_meter
from ridgelab_numerics.solver.projection import Shallow
from ridgelab_schemas.request import JobRequest

LINE = {"target": {"formula": "abs(x-0.2)*exp(x)"}, "domain": {"box": [[-1, 1]]}}
PLANE = {"target": {"formula": "exp(-x^2-x*y)"}, "domain": {"box": [[-1, 1], [0, 1]]}}
SPACE = {"target": {"gallery": "gaussian"}, "domain": {"ball": {"dim": 4}}}
TRIANGLES = {"points": [[0, 0], [1, 0], [1, 1], [0, 1]], "cells": [[0, 1, 2], [0, 2, 3]], "values": [0, 1, 0, 2]}
MESH = {"target": {"mesh": TRIANGLES}}
NODES = {"target": {"mesh": {"points": [[0], [1], [3]], "cells": [[0, 1], [1, 2]], "values": [0, 1, -2]}}}
TABLE = {"target": {"dataset": "d", "inputs": ["a", "b"], "outputs": ["y"]}}
OUTPUTS = {"target": TABLE["target"] | {"outputs": ["y", "z"]}}
CLASSES = {"target": {"dataset": "d", "inputs": ["a", "b"], "label": "side"}}
ATOMS = {"dictionary": {"family": "finite", "atoms": ["1", "x", "x^2", "sin(3*x)"]}}
DEEP, BARRON = {"width": None, "layers": [3, 3]}, {"barron": "standard"}
BASELINES = {"baselines": ["fem", "polynomial", "random_features"]}

JOBS = [
    LINE | {"norm": "Linf", "width": 2},
    LINE | {"dictionary": {"family": "custom", "activation": "t/(1+abs(t))"}} | BASELINES,
    LINE | ATOMS | BARRON,
    LINE | {"method": "stratified"},
    PLANE | ATOMS | {"norm": "H2", "method": "oga"},
    PLANE | {"dictionary": {"family": "tanh"}, "width": 8},
    PLANE | {"dictionary": {"power": 3}, "norm": "H3", "width": 1},
    PLANE | {"norm": "Linf", "width": 1} | BASELINES,
    PLANE | {"norm": "H1"} | BASELINES,
    PLANE | {"l1_bound": 0.5},
    PLANE | {"l1_bound": 3, "method": "relaxed_greedy"},
    PLANE | {"method": "gradient", "norm": "L4", "width": 1},
    PLANE | {"method": "sampling", "dictionary": {"family": "cosine"}},
    PLANE | DEEP | {"norm": "H1", "dictionary": {"family": "tanh"}},
    SPACE | {"method": "stratified", "width": 8, "baselines": ["polynomial"]},
    MESH | BARRON | BASELINES,
    MESH | {"method": "exact", "width": None},
    NODES | BARRON,
    NODES | {"method": "exact", "width": None},
    TABLE | BARRON | {"baselines": ["polynomial", "random_features"]},
    TABLE | {"norm": "L1", "l1_bound": 1, "width": 1},
    OUTPUTS | {"method": "oga"},
    OUTPUTS | DEEP,
    CLASSES,
]


@pytest.mark.parametrize("fields", JOBS)
def test_no_tensor_strays(fields, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "stand-in")
    request = JobRequest.model_validate({"width": 4, "effort": "quick", "barron": "off"} | fields)
    a, b = np.random.default_rng(0).random((2, 1100))
    columns = {"a": a, "b": b, "y": a * b, "z": a - b**2, "side": np.where(a > b, "left", "right")}
    with SecondDevice():
        result = fit(request, DEVICE, columns).result
    assert result.provenance.device in ("stand-in", "cpu" if request.method == "exact" else None)


@pytest.mark.parametrize("fields", [PLANE | {"norm": "H1", "dictionary": {"power": 2}}, SPACE, LINE])
def test_a_network_s_errors_agree_with_the_cpu_s(fields):
    """Without a GPU the stand-in still takes a GPU's paths and block sizes."""
    request = JobRequest.model_validate(fields | {"width": 40})

    def errors(device):
        problem, random = pose(request, device), np.random.default_rng(0)
        [neurons] = problem.dictionary.at_random(40, random)
        network = user_network(problem, Shallow(neurons, neurons.new_tensor(random.normal(size=40))))
        measured = reporting_meter(problem, with_gradients=True).measure(network)
        return [*(e.value for e in measured.by_order), largest_error(problem, network, measured.worst_points).value]

    with nullcontext() if torch.cuda.is_available() else SecondDevice():
        there = errors(torch.device("cuda") if torch.cuda.is_available() else DEVICE)
    assert there == pytest.approx(errors(torch.device("cpu")), rel=1e-10)


def test_the_stand_in_catches_a_stray():
    with SecondDevice():
        there = torch.ones(2, device=DEVICE)
        assert (there.cpu() + torch.ones(2)).numpy().tolist() == [2, 2]
        with pytest.raises(RuntimeError, match="two devices"):
            there + torch.ones(2)
        with pytest.raises(TypeError, match="NumPy"):
            (2 * there).numpy()
