"""Digitally shifted Sobol points, made on the device."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.quasirandom import SobolEngine

_BITS = SobolEngine.MAXBIT


@cache
def _direction_numbers(dim: int, device: torch.device) -> Tensor:
    return SobolEngine(dim).sobolstate.T.to(device, torch.int32)


def sobol(count: int, dim: int, random: np.random.Generator, device: torch.device, start: int = 0) -> Tensor:
    """Points start..start+count of one shifted sequence in (0, 1)^dim; `start` is a multiple of a power of two."""
    directions = _direction_numbers(dim, device)
    digits = torch.empty(count, dim, dtype=torch.int32, device=device)
    digits[0] = torch.as_tensor(random.integers(2**_BITS, size=dim), dtype=torch.int32)
    for bit in range(start.bit_length()):
        if start >> bit & 1:
            digits[0] ^= directions[bit]
    for bit in range((count - 1).bit_length()):
        more = min(1 << bit, count - (1 << bit))
        torch.bitwise_xor(digits[:more], directions[bit], out=digits[1 << bit :][:more])
    return digits.double().add_(0.5).mul_(2.0**-_BITS)
