"""How much work each level may do. All sizes are heuristic: they trade time for sharpness, never for validity."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    instructions: int
    """The longest formula that is analysed at all."""
    interval_steps: int
    """Taylor operations for one use of interval arithmetic."""
    tolerance: float
    """The relative gap at which a total variation counts as settled."""
    point_steps: int
    """Points times instructions, for one certificate."""
    sample_steps: int
    """Points times instructions, for one sampling of the target in float64."""
    line_samples: int
    lines: int
    moments: tuple[int, int, int]
    """How many moments, or samples above three dimensions, the l1 problems match at each resolution."""
    point_density: float
    """Points along a chord of a plane, for each degree of the moments."""
    polishing_gaps: tuple[float, ...]
    """Further rounds of an l1 fit that is to be certified."""
    repeats: int
    """Further rounds of an l1 fit above three dimensions, where atoms are hard to find."""
    grid_side: int
    """Of a second fit on a rectangle, to plain values."""
    slice_moments: int
    """For the plane that gives the lower bound above two dimensions."""
    directions: int
    """In the fan that bounds a supremum in the plane, for powers above 1."""
    lattice_sides: dict[int, int]
    """By dimension, the most points along a side of the lattice for a spectral norm."""


BUDGETS = {
    "standard": Budget(
        instructions=6_000,
        interval_steps=60_000,
        tolerance=1e-5,
        point_steps=600_000,
        sample_steps=10_000_000,
        line_samples=2**16,
        lines=2,
        moments=(50, 100, 210),
        point_density=1.7,
        polishing_gaps=(),
        repeats=2,
        grid_side=13,
        slice_moments=70,
        directions=192,
        lattice_sides={1: 129, 2: 13},
    ),
    "thorough": Budget(
        instructions=100_000,
        interval_steps=1_500_000,
        tolerance=1e-8,
        point_steps=12_000_000,
        sample_steps=1_000_000_000,
        line_samples=2**20,
        lines=6,
        moments=(220, 440, 950),
        point_density=2.0,
        polishing_gaps=(0.01, 0.005, 0.005),
        repeats=6,
        grid_side=23,
        slice_moments=440,
        directions=1024,
        lattice_sides={1: 513, 2: 25},
    ),
}


@dataclass
class Meter:
    """Work that is left, shared by the parts of one computation."""

    left: int

    def spend(self, steps: int) -> None:
        self.left -= steps

    @property
    def empty(self) -> bool:
        return self.left <= 0
