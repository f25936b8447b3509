"""Report pages as the HTML that a notebook shows for a run or a design."""

from __future__ import annotations

import html

from ironsand import _core


def framed(page: str, height: int) -> str:
    """A frame keeps the page's styles and scripts apart from the notebook's."""
    style = f"width: 100%; height: {height}px; border: 0; resize: vertical"
    return (
        f'<iframe title="Ironsand report" sandbox="allow-scripts" style="{style}" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )


def placed_array(design: _core.Design) -> str:
    """Returns the HTML with which a notebook shows where a design's parts are placed."""
    return framed(_core.placement_page(design), 640)
