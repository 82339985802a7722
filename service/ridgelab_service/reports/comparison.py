"""Settings made ready to compare: told apart by name, and arranged in panels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from pydantic_core import to_json

from ridgelab_schemas.figures import has_errors
from ridgelab_schemas.naming import Document, error_name, shortened, varying
from ridgelab_service.reports.pooling import Point, Setting

NETWORK = "network"
NORM_NAME = r"\b([LH])(\d[\d.]*|inf)\b"
MAX_PANELS = 12
_SHARED_PANEL_CURVES = 6
_PROBLEM = ("target", "domain", "norm")
_SELF_EVIDENT = (*_PROBLEM, "dictionary")


class Curve(NamedTuple):
    name: str
    series: str
    """`NETWORK`, or a baseline's."""
    setting: Setting

    @property
    def points(self) -> list[Point]:
        return self.setting.points if self.series == NETWORK else self.setting.baselines[self.series]


class Panel(NamedTuple):
    """Curves that belong in one set of axes, or one table."""

    title: str
    """What sets it apart from the other panels."""
    curves: list[Curve]

    @property
    def error_name(self) -> str:
        names = {error_name(curve.setting.request) for curve in self.curves}
        return names.pop() if len(names) == 1 else "error"


class Comparison:
    def __init__(self, jobs: Iterable[Document]) -> None:
        found: dict[bytes, Setting] = {}
        self.left_out: Counter[str] = Counter()
        """By state, the jobs that have no network."""
        self.unfinished = 0
        """The jobs that count with a history that is cut short."""
        for job in jobs:
            result = job["result"]
            if not (result and has_errors(result)):
                self.left_out["of width 0" if job["state"] == "succeeded" else job["state"]] += 1
                continue
            self.unfinished += job["state"] != "succeeded"
            request = {**job["request"], "labels": dict(sorted(job["request"]["labels"].items()))}
            seed, key = request.pop("seed"), to_json(request)
            if key not in found:
                found[key] = Setting(request, job["index"] or 0)
            setting = found[key]
            # A repeated seed repeats its result, and would make the spread look smaller.
            if seed not in setting.results or job["state"] == "succeeded":
                setting.results[seed] = result
        self.settings = list(found.values())

    @cached_property
    def varying(self) -> list[str]:
        return varying([setting.choices for setting in self.settings])

    @property
    def title(self) -> str:
        """What all the settings share."""
        first = self.settings[0]
        shared = [name for name in ("target", "domain", "dictionary", "layers") if name not in self.varying]
        if "method" not in self.varying and first.request["method"] != "auto":
            shared.append("method")
        words = describe(first, shared)
        if "target" in self.varying and words and len(self.panels) == 1:
            targets = f"{len({setting.choices['target'] for setting in self.settings}):,} targets"
            return targets + (_joint(first) if "domain" in shared else ", ") + words
        return words

    @property
    def caveat(self) -> str:
        """Empty if every job counts in full."""
        states = ", ".join(f"{count:,} {state}" for state, count in self.left_out.items())
        parts = [
            f"Jobs left out: {states}." if states else "",
            f"Jobs counted as far as they got: {self.unfinished:,}." if self.unfinished else "",
        ]
        return " ".join(filter(None, parts))

    @cached_property
    def panels(self) -> list[Panel]:
        """A panel for each target, domain and norm, unless they are too many or all fit in one."""
        problems = defaultdict(list)
        for setting in self.settings:
            problems[to_json([setting.request.get(name) for name in _PROBLEM])].append(setting)
        crowded = len(self.settings) > _SHARED_PANEL_CURVES or any(setting.baselines for setting in self.settings)
        # A share of rows has no place on an axis of errors.
        is_mixed = len({"label" in setting.request["target"] for setting in self.settings}) > 1
        if not ((crowded or is_mixed) and 1 < len(problems) <= MAX_PANELS):
            return [Panel("", _curves(self.settings, self.varying, len(problems) == 1))]
        groups = list(problems.values())
        # A setting keeps its name, and so its colour, from panel to panel.
        within = {name for group in groups for name in varying([setting.choices for setting in group])}
        shown = [name for name in self.varying if name in within or name in ("dictionary", "method", "layers")]
        titles = names([group[0] for group in groups], [n for n in self.varying if n not in (*shown, "max width")])
        return [Panel(title, _curves(group, shown, True)) for title, group in zip(titles, groups, strict=True)]


def describe(setting: Setting, fields: Sequence[str], length: int = 60) -> str:
    """These choices of the setting, in words."""
    words = ""
    for name in fields:
        if (value := setting.choices.get(name)) is not None:
            value = shortened(value, length)
            joint = _joint(setting) if name == "domain" else ", "
            term = value if name in _SELF_EVIDENT else f"{shortened(name.removeprefix('labels.'), length)} = {value}"
            words += joint + term if words else term
    return words


def _joint(setting: Setting) -> str:
    return " on " if "domain" in setting.request else " from "


def names(group: Sequence[Setting], fields: Sequence[str]) -> list[str]:
    """A different name for each. The user's labels are enough if they tell all apart."""
    labels = [name for name in fields if name.startswith("labels.")]
    if labels and len(group) > 1 and len({describe(setting, labels) for setting in group}) == len(group):
        fields = labels
    found = [shortened(describe(setting, fields, 48), 80) or NETWORK for setting in group]
    counts = Counter(found)
    return [name if counts[name] == 1 else f"#{own.index} {name}" for name, own in zip(found, group, strict=True)]


def _curves(group: Sequence[Setting], fields: Sequence[str], one_problem: bool) -> list[Curve]:
    networks = [Curve(name, NETWORK, setting) for name, setting in zip(names(group, fields), group, strict=True)]
    baselines: dict[str, Curve] = {}
    for network in networks:
        for series in network.setting.baselines:
            name = network.setting.baseline_name(series)
            # Elements and polynomials depend on the problem alone, so one curve serves all its networks.
            if not one_problem or (series == "random_features" and network.name != NETWORK):
                name = f"{name}: {network.name}"
            curve = Curve(name, series, network.setting)
            baselines[name] = max(baselines.get(name, curve), curve, key=lambda own: len(own.points))
    return [*(network for network in networks if network.points), *baselines.values()]
