"""The pictures of profiles. seaborn bins, stacks and accumulates; it loads when the first is drawn."""

import math
from collections.abc import Mapping, Sequence

from seatrial.report import drawing, wording
from seatrial.report.document import Picture
from seatrial.report.marks import Line, Scale, Style


def draw_shares(
    rows: Sequence[tuple[str, Mapping[str, float]]], styles: Mapping[str, Style], notes: Sequence[str]
) -> Picture:
    """A bar for each row, of parts that add up to 100, with a note at its end."""
    from seatrial.report import canvas

    with canvas.rows_panel("", [name for name, _ in rows], drawing.WIDE, 0.22) as axes:
        canvas.stack(axes, [parts for _, parts in rows], styles, 0.68)
        for row, note in enumerate(notes):
            drawing.label(axes, note, 100, row)
        axes.set(xlim=(0, 135), xticks=range(0, 101, 25), xlabel="Share of the profiled time (%)")
        return canvas.finished(axes, "Share of the time in MPI, by profile")


def _place(size: float) -> float:
    """In doublings. Empty messages have a bin of their own, left of the first."""
    return math.log2(size) if size else -2


def draw_sizes(
    title: str,
    bins: Sequence[tuple[str, int, float]],
    styles: Mapping[str, Style],
    lines: Sequence[Line],
    latency_title: str,
    inches: float,
) -> Picture:
    """Each bin is a kind, a least size and a rate. The lines are latencies by size, and lie on top."""
    import seaborn as sns

    from seatrial.report import canvas

    kinds, sizes, rates = zip(*bins, strict=True)
    places = [_place(size) + 0.5 for size in sizes]
    with canvas.panel(title, inches, 1.9 if inches == drawing.WIDE else 1.55) as axes:
        bars = axes.twinx()
        sns.histplot(
            {"place": places, "kind": kinds, "rate": rates},
            x="place",
            weights="rate",
            hue="kind",
            hue_order=[kind for kind in reversed(list(styles)) if kind in kinds],
            palette={kind: style["facecolor"] for kind, style in styles.items()},
            multiple="stack",
            binwidth=1,
            binrange=(min(places) - 0.5, max(places) + 0.5),
            alpha=1,
            edgecolor="white",
            linewidth=0.4,
            legend=False,
            ax=bars,
        )
        canvas.value_axis(bars, "y", Scale("Per rank and second", [bars.dataLim.ymax]))
        bars.grid(visible=False)
        bars.spines["right"].set_visible(True)
        axes.set_zorder(bars.get_zorder() + 1)
        axes.patch.set_visible(False)
        axes.grid(visible=False)
        for line in lines:
            drawing.plot_line(axes, line, [_place(mark.at) for mark in line.marks], weight=0.85)
        if latencies := [value for line in lines for mark in line.marks for value in mark.extent]:
            canvas.value_axis(axes, "y", Scale(latency_title, latencies, is_log=True))
        else:
            axes.set_yticks([])
        everywhere = [*places, *(_place(mark.at) for line in lines for mark in line.marks)]
        first, last = math.floor(min(everywhere)) - 1, math.ceil(max(everywhere)) + 1
        step = next(step for step in (1, 2, 5, 10, 20) if (last - first) / step <= 1.7 * inches + 0.5 or step == 20)
        ticks = [2**power for power in range(0, last + 1, step) if power >= first]
        ticks = [0, *ticks[step > 1 :]] if first < -1.5 and min(everywhere) < -1 else ticks
        axes.set_xticks(list(map(_place, ticks)), list(map(wording.byte_size, ticks)))
        axes.set(xlim=(first, last), xlabel="Message size")
        return canvas.finished(axes, f"Message sizes over latency: {title}", right_axes=bars)


def draw_intervals(lengths: Mapping[str, Sequence[tuple[float, float]]], styles: Mapping[str, Style]) -> Picture:
    """For each program, its bins' mean lengths in seconds, with their counts."""
    import seaborn as sns

    from seatrial.report import canvas

    with canvas.panel("", drawing.WIDE, 1.5) as axes:
        powers = {name: [math.log10(max(length, 1e-9)) for length, _ in own] for name, own in lengths.items()}
        first = math.floor(min(min(own) for own in powers.values()) - 0.1)
        last = math.ceil(max(max(own) for own in powers.values()) + 0.1)
        for name, own in lengths.items():
            # The weightless last value carries the line on to the edge.
            counts = [*(count for _, count in own), 0]
            sns.ecdfplot(x=[*powers[name], last], weights=counts, stat="percent", ax=axes, **styles[name])
        ticks = range(first, last + 1, 1 + (last - first) // 7)
        units = (wording.time_unit(1.001 * 10.0**power) for power in ticks)
        names = (
            f"{10.0**power * factor:g} {wording.unit(unit)}" for power, (unit, factor) in zip(ticks, units, strict=True)
        )
        axes.set_xticks(ticks, list(names))
        axes.set(xlim=(first, last), ylim=(-3, 103), yticks=range(0, 101, 25))
        axes.set(xlabel="Length of the interval", ylabel="Intervals up to\nthat length (%)")
        return canvas.finished(axes, "Share of the intervals between collectives, by their length")
