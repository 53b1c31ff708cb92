"""Random numbers for kernels and for arrays of games (SplitMix64).

A stream is a one-element uint64 array. Every game gets its own, so results do not depend on how
the games were shared among the cores.
"""

import hashlib
from inspect import unwrap

import numpy as np

from plylake.support.jit import helper

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def seed_of(*parts: object) -> int:
    """A 64-bit seed that is the same for the same parts on every machine."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


@helper
def mix(bits: np.uint64) -> np.uint64:
    """Scramble 64 bits, one to one."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def uniform(stream: np.ndarray) -> float:
    """A number in [0, 1)."""
    stream[0] += _STRIDE
    return float(mix(stream[0]) >> np.uint64(11)) / 2.0**53


@helper
def below(stream: np.ndarray, bound: int) -> int:
    """A whole number in [0, bound)."""
    return int(uniform(stream) * bound)


@helper
def softmax_choice(values: np.ndarray, temperature: float, stream: np.ndarray) -> int:
    """An index, drawn with odds exp(value / temperature): the best after adding Gumbel noise."""
    choice, best = 0, -np.inf
    for index, value in enumerate(values):
        noisy = value - temperature * np.log(-np.log(uniform(stream)))
        if noisy > best:
            choice, best = index, noisy
    return choice


def offshoots(seeds: np.ndarray, number: np.ndarray | int) -> np.ndarray:
    """A new seed from each of `seeds`, different for each `number`. For use outside kernels."""
    steps = np.atleast_1d(np.asarray(number + 1, np.uint64))
    return np.asarray(unwrap(mix)(seeds + steps * _STRIDE))


def lots(seeds: np.ndarray) -> np.ndarray:
    """A number in [0, 1) from each seed that `offshoots` gave."""
    return (seeds >> np.uint64(11)) / 2.0**53
