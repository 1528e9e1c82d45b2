"""Groups questions that mean the same."""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

ALIKE, CHATTY = 0.4, 0.7
"""Tuned with the default embedder by `benchmarks/likeness.py`."""
_COMMON_DIRECTIONS = 10


def distinctive(usual: Vectors, *sets: Vectors) -> list[Vectors]:
    """Each without what the `usual` questions share, such as "Do you sell", which makes all look alike."""
    middle = usual.mean(axis=0)
    centred = usual - middle
    mixes = np.linalg.eigh(centred @ centred.T)[1][:, -_COMMON_DIRECTIONS:]
    common = _unit(mixes.T @ centred)
    return [_unit((each - middle) - (each - middle) @ common.T @ common) for each in sets]


def small_talk(vectors: Vectors, usual: Vectors, chatter: Vectors) -> NDArray[np.bool_]:
    """Which are plainly so. A model may have turned them away, or searched the help pages for them."""
    nearest = (vectors @ chatter.T).max(axis=1)
    plainly: NDArray[np.bool_] = (nearest >= CHATTY) & (nearest > (vectors @ usual.T).max(axis=1))
    return plainly


def grouped(vectors: Vectors, alike: float = ALIKE) -> list[list[int]]:
    """Their places, by average linkage: the two most alike groups join, for as long as they are `alike`."""
    likeness, groups = vectors @ vectors.T, {place: [place] for place in range(len(vectors))}
    np.fill_diagonal(likeness, -np.inf)
    best = likeness.max(axis=1)  # a join never raises one, so each is corrected only when it leads
    while best[one := int(best.argmax())] >= alike:
        other = int(likeness[one].argmax())
        if likeness[one, other] >= best[one]:
            share = len(groups[one]) / (len(groups[one]) + len(groups[other]))
            likeness[one] = likeness[:, one] = share * likeness[one] + (1 - share) * likeness[other]
            likeness[other] = likeness[:, other] = best[other] = -np.inf
            groups[one] += groups.pop(other)
        best[one] = likeness[one].max()
    return [*groups.values()]


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return unit
