"""Box-and-arrow diagrams for the chapters."""

from collections.abc import Collection, Sequence

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch


def flow(
    *boxes: str, notes: Sequence[str] = (), marked: Collection[int] = (), ax: Axes | None = None
) -> None:
    """Draw a row of boxes joined by arrows, in `ax` or in a new figure.

    Each of `notes`, such as a shape, goes under its box. The boxes whose numbers are in `marked`
    are orange. A line of a label has room for about 14 characters.
    """
    if ax is None:
        ax = plt.subplots(figsize=(1.5 * len(boxes), 1.4), layout="constrained")[1]
    for x, label in enumerate(boxes):
        fill, edge = ("#fde8d0", "#d9822b") if x in marked else ("#e3edf7", "#3b75af")
        ax.add_patch(FancyBboxPatch((x - 0.37, 0), 0.74, 1, "round,pad=0.03", fc=fill, ec=edge))
        ax.text(x, 0.5, label, ha="center", va="center", fontsize=9)
        if x:
            ax.annotate("", (x - 0.39, 0.5), (x - 0.61, 0.5), arrowprops={"arrowstyle": "->"})
    for x, note in enumerate(notes):
        ax.text(x, -0.14, note, ha="center", va="top", fontsize=8, color="#555555")
    ax.set(xlim=(-0.5, len(boxes) - 0.5), ylim=(-0.6 if notes else -0.1, 1.1))
    ax.axis("off")
