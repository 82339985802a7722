"""Settings made ready to compare: told apart by name, and arranged in panels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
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
_NEVER_IN_TITLES = ("dictionary", "method", "layers")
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
        if "target" in self.within_panels and words:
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
        groups = self._groups
        if len(groups) == 1:
            return [Panel("", _curves(self.settings, self.varying))]
        # A setting keeps its name, and so its colour, from panel to panel.
        shown = [name for name in self.varying if name in self.within_panels or name in _NEVER_IN_TITLES]
        if self.within_panels.isdisjoint(_PROBLEM):
            titles = names([group[0] for group in groups], [n for n in self.varying if n not in (*shown, "max width")])
        else:
            titles = [_problems_in_words(group) for group in groups]
        return [Panel(title, _curves(group, shown)) for title, group in zip(titles, groups, strict=True)]

    @cached_property
    def within_panels(self) -> set[str]:
        """The choices that differ within some panel."""
        return {name for group in self._groups for name in varying([setting.choices for setting in group])}

    @cached_property
    def _groups(self) -> list[list[Setting]]:
        """The settings of each panel: of one problem or, if those are too many, of one kind of error."""
        is_crowded = len(self.settings) > _SHARED_PANEL_CURVES or any(setting.baselines for setting in self.settings)
        # A share of rows has no place on an axis of errors.
        by_task = _grouped(self.settings, lambda request: "label" in request["target"])
        if is_crowded or len(by_task) > 1:
            for key in (_problem, error_name):
                if len(groups := _grouped(self.settings, key)) <= MAX_PANELS:
                    return groups
        return by_task


def _problem(request: Document) -> bytes:
    return to_json([request.get(name) for name in _PROBLEM])


def _grouped(settings: Iterable[Setting], key: Callable[[Document], Hashable]) -> list[list[Setting]]:
    groups = defaultdict(list)
    for setting in settings:
        groups[key(setting.request)].append(setting)
    return list(groups.values())


def _problems_in_words(group: Sequence[Setting]) -> str:
    count = len(_grouped(group, _problem))
    return f"{count:,} problems" if count > 1 else describe(group[0], ["target", "domain"])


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


def _curves(group: Sequence[Setting], fields: Sequence[str]) -> list[Curve]:
    one_problem = len(_grouped(group, _problem)) == 1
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
