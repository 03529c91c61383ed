"""Colours that readers with any common form of colour blindness can tell apart."""

import numpy as np

from covey.arrays import Floats

# Okabe and Ito's palette, with four of Paul Tol's muted colours in place of its yellow and black.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#332288", "#999933", "#882255", "#8c96a3"),
)
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left")
HEAT = (
    "#2f6fae",
    "#6ba3d0",
    "#abcde6",
    "#dfecf5",
    "#fbfbfa",
    "#fdebd5",
    "#fbc990",
    "#f09d4b",
    "#b85400",
)
"""From far below the whole table to far above it."""
HEAT_STEPS = (-1.6, -1.0, -0.5, -0.2, 0.2, 0.5, 1.0, 1.6)
"""The effect sizes at which one of those colours gives way to the next."""


def group_colours(centres: Floats) -> list[str]:
    """A colour for each group. Where they run out, groups that share one lie far apart."""
    chosen = list(range(min(len(centres), len(COLOURS))))
    for group in range(len(chosen), len(centres)):
        nearest = np.full(len(COLOURS), np.inf)
        np.minimum.at(nearest, chosen, np.hypot(*(centres[:group] - centres[group]).T))
        chosen.append(int(nearest.argmax()))
    return [COLOURS[at] for at in chosen]


def ink_on(colour: str) -> str:
    """Black or white, whichever reads better on this colour."""
    light = (np.array(list(bytes.fromhex(colour[1:]))) / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    return "#000" if light > 0.2 else "#fff"
