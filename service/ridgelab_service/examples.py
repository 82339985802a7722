"""The request bodies on the OpenAPI page. A test runs them all."""

_SINE = {"target": {"formula": "sin(pi*x)"}, "domain": {"box": [[-1, 1]]}, "width": 32}

JOBS = {
    "A sine in one dimension": _SINE,
    "A Gaussian on the disc, in H1": {
        "target": {"formula": "exp(-8*(x^2+y^2))"},
        "domain": {"ball": {"dim": 2, "radius": 1}},
        "dictionary": {"family": "relu", "power": 2},
        "width": 32,
        "norm": "H1",
        "barron": "off",
    },
    "Ten dimensions, to a tolerance": {
        "target": {"formula": "exp(-sum((xi-0.5)^2)/d)"},
        "domain": {"cube": {"dim": 10, "low": 0, "high": 1}},
        "width": 64,
        "tolerance": 0.015,
        "barron": "off",
        "labels": {"project": "high-dimension"},
    },
}
BATCHES = {
    "A grid": {"base": _SINE | {"barron": "off"}, "grid": {"dictionary.power": [1, 2], "seed": [0, 1]}},
    "A list": {"jobs": [_SINE, _SINE | {"target": {"formula": "abs(x-1/3)"}}]},
}
CONTINUATIONS = {"To a larger width": {"width": 64}}
