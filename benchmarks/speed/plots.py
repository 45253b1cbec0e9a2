"""The look that the benchmarks' plots share."""

from matplotlib.figure import Figure

OURS, ALSO_OURS, PEER, OTHER_PEER = "#1f5fa8", "#8fb8e3", "#d9822b", "#8a8a8a"


def figure(width: float, height: float, **subplots) -> tuple[Figure, object]:
    drawing = Figure((width, height), dpi=110, layout="constrained")
    axes = drawing.subplots(**subplots)
    for panel in drawing.axes:
        panel.spines[["top", "right"]].set_visible(False)
    return drawing, axes
