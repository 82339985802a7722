from typing import get_args

import pytest

from ridgelab_schemas.baselines import BaselineName
from ridgelab_schemas.catalogue import catalogue
from ridgelab_schemas.dictionary import DictionarySpec, SmoothSpec
from ridgelab_schemas.request import JobRequest, MethodName
from ridgelab_schemas.theorems import predicted_rate


def rate_of(dictionary, **fields):
    base = {"target": {"gallery": "gaussian"}, "domain": {"cube": {"dim": 4}}, "width": 64}
    return predicted_rate(JobRequest.model_validate({**base, "dictionary": dictionary, **fields}))


@pytest.mark.parametrize(
    ("dictionary", "fields", "exponent"),
    [
        ({"power": 0}, {}, 5 / 8),
        ({"power": 2}, {"norm": "Linf"}, 9 / 8),
        ({"power": 2}, {"norm": "H1", "method": "oga"}, 7 / 8),
        ({"power": 2}, {"l1_bound": 3}, 9 / 8),
        ({"power": 2}, {"l1_bound": 3, "method": "relaxed_greedy"}, 1 / 2),
        ({"power": 2}, {"method": "pure_greedy"}, 0.182),
        ({"power": 2}, {"method": "sampling"}, 1 / 2),
        ({"power": 2}, {"method": "stratified", "norm": "H1"}, 3 / 4),
        ({"power": 2}, {"method": "stratified", "norm": "H2"}, 5 / 8),
        ({"power": 2}, {"method": "gradient"}, None),
        ({"power": 2}, {"width": None, "layers": [4, 4]}, None),
        ({"family": "cosine", "smoothness": 3}, {"norm": "H1"}, 1),
        ({"family": "cosine", "smoothness": 3}, {"l1_bound": 3}, 1 / 2),
        ({"family": "cosine"}, {"norm": "H1"}, None),
        ({"family": "cosine"}, {"norm": "H1", "method": "sampling"}, 1 / 2),
        ({"family": "gelu"}, {"norm": "H2"}, 1 / 2),
        ({"family": "tanh"}, {"norm": "L1"}, 1 / 2),
        ({"family": "tanh"}, {"norm": "Linf"}, None),
        ({"family": "finite", "atoms": ["x1"]}, {}, 1 / 2),
    ],
)
def test_each_request_gets_its_own_theorem(dictionary, fields, exponent):
    rate = rate_of(dictionary, **fields)
    assert (rate and rate.exponent) == exponent


@pytest.mark.parametrize(
    ("exponent", "activations"),
    [
        (1 / 2, ["t>0", "t*sigmoid(t)", "1/(1+t^2)", "atan(t)", "relu(t)^3", "abs(t)", "abs(t)<1"]),
        (1 / 4, ["sign(sin(t))", "sin(t^2)/(1+sqrt(abs(t)))"]),
        (None, ["3", "t", "t^2-t", "(t+1)^3", "t^7", "exp(t)", "t*sin(t)"]),
    ],
)
def test_a_custom_activation_is_judged_by_its_tails(exponent, activations):
    for activation in activations:
        rate = rate_of({"family": "custom", "activation": activation})
        assert (rate and rate.exponent) == exponent, activation


def test_a_named_activation_is_judged_by_its_formula_too(monkeypatch):
    assert {rate_of({"family": name}, norm="H3").theorem for name in SmoothSpec._FORMULAS} == {"decaying"}
    monkeypatch.setitem(SmoothSpec._FORMULAS, "gelu", "t^4")
    assert rate_of({"family": "gelu"}) is None
    monkeypatch.setitem(SmoothSpec._FORMULAS, "gelu", "max(0,1-abs(t))")
    with pytest.raises(ValueError, match="not in H2"):
        rate_of({"family": "gelu"}, norm="H2")


def test_the_catalogue_leaves_out_nothing_that_a_request_takes():
    found = catalogue(2)
    assert set(found.methods) == set(get_args(MethodName))
    assert set(found.baselines) == set(get_args(BaselineName))
    families = [spec.model_fields["family"].annotation for spec in get_args(get_args(DictionarySpec)[0])]
    assert set(found.dictionaries) == {name for family in families for name in get_args(family)}
    assert {entry.dictionary.family for entry in found.combinations} == set(found.dictionaries)
    assert {entry.method for entry in found.combinations} == set(found.methods) - {"exact"}
