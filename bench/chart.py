"""The rows that have a speed to reach, as bars."""

from pathlib import Path

from harness import Row


def draw(rows: list[Row], path: Path) -> None:
    # Not before: the threads are set before any library loads.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = [row for row in reversed(rows) if row.target.startswith(">=") and row.unit != "%"]
    if not rows:
        return
    figure = Figure(figsize=(10, 1 + 0.27 * len(rows)), layout="constrained")
    axes = figure.subplots()
    places, targets = range(len(rows)), [float(row.target[2:]) for row in rows]
    colours = ["#4c8fc9" if row.met else "#d9733d" for row in rows]
    axes.barh(places, [row.ratio for row in rows], 0.6, color=colours, log=True)
    axes.scatter(targets, places, 120, "black", marker="|", label="target", zorder=3)
    for place, row, target in zip(places, rows, targets, strict=True):
        axes.text(1.08 * max(row.ratio, target), place, f"{row.ratio:.3g}", va="center", size=8)
    axes.set_yticks(places, [f"{row.work}: {row.peer}" for row in rows], size=8)
    axes.set(xlim=(0.2, 400), ylim=(-0.7, len(rows) - 0.3), xlabel="Ironsand's speed / the peer's")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.axvline(1, color="grey", linewidth=0.5)
    axes.legend(loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "bench"}):
        figure.savefig(path, metadata={"Date": None})
