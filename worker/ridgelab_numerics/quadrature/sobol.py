"""Digitally shifted Sobol points, made on the device."""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.quasirandom import SobolEngine

_BITS = SobolEngine.MAXBIT
_LOW_BITS = 9


@cache
def _span(dim: int, bits: range, device: torch.device) -> Tensor:
    """The digits of the points whose indices have only these bits."""
    digits = torch.zeros(1, dim, dtype=torch.int32)
    for direction in SobolEngine(dim).sobolstate.T[bits].int():
        digits = torch.cat([digits, digits ^ direction])
    return digits.to(device)


def sobol(count: int, dim: int, random: np.random.Generator, device: torch.device, start: int = 0) -> Tensor:
    """Points start..start+count of one shifted sequence in (0, 1)^dim."""
    first, offset = divmod(start, 2**_LOW_BITS)
    runs = math.ceil((offset + count) / 2**_LOW_BITS)
    high = _span(dim, range(_LOW_BITS, max(2 * _LOW_BITS, (start + count - 1).bit_length())), device)
    shift = torch.as_tensor(random.integers(2**_BITS, size=dim), dtype=torch.int32, device=device)
    digits = (high[first : first + runs, None] ^ shift) ^ _span(dim, range(_LOW_BITS), device)
    return digits.flatten(0, 1)[offset : offset + count].double().add_(0.5).mul_(2.0**-_BITS)
