"""Plots of access patterns. They need matplotlib, but no display."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.image import AxesImage

Grid = NDArray[np.int32]
"""An array with one number for each element of a tensor."""

_MOST_ARROWS = 1024
_NEEDS_MATPLOTLIB = "plots of access patterns need matplotlib: pip install 'ironsand[plots]'"


def _has_matplotlib() -> bool:
    from importlib.util import find_spec

    return find_spec("matplotlib") is not None


def _is_interactive() -> bool:
    """A window or a notebook cell outlives the call only at a prompt."""
    return hasattr(sys, "ps1") or "ipykernel" in sys.modules


def _require_matrix(grid: Grid) -> None:
    if grid.ndim != 2:
        raise NotImplementedError(f"only 1-D and 2-D tensors can be drawn, not {grid.ndim}-D ones")


def _new_figure(title: str, panels: int, on_screen: bool) -> Figure:
    if not _has_matplotlib():
        raise ModuleNotFoundError(_NEEDS_MATPLOTLIB, name="matplotlib")
    size = (7, 5.5 * panels)
    if on_screen:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=size, layout="constrained")
    else:
        from matplotlib.figure import Figure

        figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(title, wrap=True, parse_math=False)
    figure.subplots(panels, 1)
    return figure


def _draw_grid(axes: Axes, label: str, grid: Grid, least: int, most: int) -> AxesImage:
    """Elements below `least` have had no visit, and show the grey behind."""
    axes.set_facecolor("0.9")
    axes.set_xlabel(label)
    axes.xaxis.tick_top()
    axes.locator_params(integer=True, min_n_ticks=1)
    shown = np.ma.masked_less(grid, least)
    image = axes.imshow(
        shown, vmin=least, vmax=max(most, least + 1), aspect="auto", interpolation="nearest"
    )
    axes.figure.colorbar(image, ax=axes)
    return image


def _draw_arrows(axes: Axes, order: Grid) -> None:
    visited = np.flatnonzero(order >= 0)
    rows, columns = np.divmod(visited[np.argsort(order.flat[visited])], order.shape[1])
    if len(rows) > 1:
        steps = (columns[:-1], rows[:-1], np.diff(columns), np.diff(rows))
        axes.quiver(
            *steps,
            angles="xy",
            scale_units="xy",
            scale=1,
            width=0.004,
            color="white",
            edgecolor="black",
            linewidth=0.4,
        )


def visualize_from_accesses(
    access_order_tensor: Grid,
    access_count_tensor: Grid | None,
    title: str = "Access order",
    show_arrows: bool | None = None,
    file_path: str | None = None,
    show_plot: bool = True,
) -> None:
    """Draws the order of visits, and their counts if given, and saves the plot at `file_path`.

    `show_plot` also shows it, at a prompt or in a notebook.
    """
    order, count = access_order_tensor, access_count_tensor
    _require_matrix(order)
    on_screen = show_plot and _is_interactive()
    if not on_screen and not file_path:
        return
    if not _has_matplotlib():
        # Designs draw while they are built, and should still run.
        warnings.warn(_NEEDS_MATPLOTLIB, stacklevel=4)
        return
    figure = _new_figure(title, 1 if count is None else 2, on_screen)
    _draw_grid(figure.axes[0], "order of visits", order, 0, int(order.max()))
    if count is not None:
        _draw_grid(figure.axes[1], "number of visits", count, 1, int(count.max()))
    if order.size < _MOST_ARROWS if show_arrows is None else show_arrows:
        _draw_arrows(figure.axes[0], order)
    if file_path:
        figure.savefig(file_path)
    if on_screen:
        from matplotlib import pyplot

        pyplot.show(block=False)


def animate_from_accesses(
    access_order_tensors: Sequence[Grid],
    access_count_tensors: Sequence[Grid] | None,
    title: str = "Access order",
) -> FuncAnimation:
    """Returns a matplotlib animation with one frame for each array of visits."""
    panels = [("order of visits", access_order_tensors, 0)]
    if access_count_tensors is not None:
        panels.append(("number of visits", access_count_tensors, 1))
    frames = len(access_order_tensors)
    if frames == 0 or len(panels[-1][1]) != frames:
        raise ValueError("an animation needs at least one order, and as many counts if any")
    _require_matrix(access_order_tensors[0])
    figure = _new_figure(title, len(panels), on_screen=False)
    from matplotlib.animation import FuncAnimation

    images = [
        _draw_grid(axes, label, grids[0], least, max(int(grid.max()) for grid in grids))
        for axes, (label, grids, least) in zip(figure.axes[:], panels, strict=True)
    ]

    def draw(frame: int) -> list[AxesImage]:
        for image, (_, grids, least) in zip(images, panels, strict=True):
            image.set_data(np.ma.masked_less(grids[frame], least))
        return images

    return FuncAnimation(figure, draw, frames=frames, interval=400)
