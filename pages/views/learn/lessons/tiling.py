"""Tiles, and the room that UB has for them."""

import plotly.graph_objects as go

from npuscope.analysis.wording import format_bytes, format_time
from npuscope.charts import theme
from npuscope.run import Run
from npuscope.support.translation import marked, tr
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs, format_factor
from pages.views.learn.subjects import Own

_LENGTH = 65_536
_KIB = 1024


class Tiling(ChartLesson):
    name = "tiling"
    values = (256, 1024, 4096, 8192, 16_384, 32_768)
    options = (256, 4096, 16_384, 32_768)
    terms = ("tile", "tiling", "ub", "buffer", "latency")
    pages = ("memory", "timeline", "step", "workbench")
    shows_findings = True

    short = marked("Tiling and UB")
    title = marked("A big tensor goes through a small UB in tiles")
    intro = marked(
        "Real tensors do not fit in UB, so a kernel cuts them into **tiles** and takes one at a time. "
        "Choosing the cut is called **tiling**.\n\n"
        "This kernel adds two tensors of {length} float32 values, 4 bytes each. It needs three buffers "
        "of one tile: for x, for y and for their sum. UB holds {ub}."
    )
    question = marked("Which tile length finishes first?")
    result = marked(
        "Tiles of {tile} take {time}, which is {gain} as fast as tiles of {smallest}. Their buffers fill "
        "{reserved} of the {ub}."
    )
    why = marked(
        "Every copy pays a fixed latency, so fewer and longer copies are cheaper, for as long as all "
        "buffers fit together."
    )
    control = marked("Elements in a tile")
    picture_title = marked("The tensor and UB, on one scale")
    comparison_title = marked("Every tile length")

    def subject(self, value: int) -> Own:
        return Own("stream", {"length": _LENGTH, "tile": value})

    def answer(self, runs: Runs) -> Answer:
        fastest = min((tile for tile in self.options if runs[tile].finished), key=lambda x: runs[x].time_us)
        best, smallest = runs[fastest], runs[self.values[0]]
        facts = {
            "length": f"{_LENGTH:,}",
            "ub": format_bytes(best.chip.ub_bytes),
            "tile": f"{fastest:,}",
            "time": format_time(best.time_us),
            "reserved": format_bytes(best.summary()["ub_reserved_bytes"]),
            "smallest": self.values[0],
            "gain": format_factor(smallest.time_us / best.time_us),
        }
        return Answer(fastest, facts)

    def reading(self, run: Run) -> str:
        ub = format_bytes(run.chip.ub_bytes)
        if run.fault:
            return tr(
                ":red[**UB overflows.**] Buffers of {each} each do not fit in {ub}, so the kernel stops at "
                "line {line}.",
                line=run.fault.line,
                each=format_bytes(_tile_bytes(run)),
                ub=ub,
            )
        reserved = format_bytes(run.summary()["ub_reserved_bytes"])
        return tr(
            "{tiles} tiles. The buffers take {reserved} of UB's {ub}, and the run a predicted **{time}**.",
            tiles=len(run.tiles),
            reserved=reserved,
            ub=ub,
            time=format_time(run.time_us),
        )

    def picture(self, runs: Runs, value: int) -> go.Figure:
        """The tensor and UB on one scale of bytes."""
        run = runs[value]
        size, tensor, ub = (
            each / _KIB for each in (_tile_bytes(run), run.inputs["x"].nbytes, run.chip.ub_bytes)
        )
        figure = figures.figure(
            barmode="overlay",
            showlegend=False,
            xaxis=figures.axis("KiB", range=(0, 1.01 * tensor), dtick=32, showgrid=False),
            yaxis=figures.axis(
                tickvals=[0, 1], ticktext=[tr("x in GM"), "UB"], range=(1.5, -0.5), showgrid=False
            ),
        )

        def blocks(row: int, starts: list[float], width: float, texts: list[str], colour: object) -> None:
            figures.add_bars(
                figure,
                colour,
                texts,
                y=[row] * len(starts),
                base=starts,
                x=[width] * len(starts),
                text=texts if width >= 16 else None,
                hoverinfo="text" if any(texts) else "skip",
                width=0.6,
                textposition="inside",
                insidetextanchor="start",
                textfont_color="white",
            )

        tiles = range(round(tensor / size))
        shades = [theme.fade(theme.MUTED, 0.78 if tile % 2 else 1) for tile in tiles]
        blocks(0, [tile * size for tile in tiles], size, [tr("tile {tile}", tile=x) for x in tiles], shades)
        blocks(1, [0], ub, [""], theme.fade(theme.MUTED, 0.14))
        buffers = run.trace.buffers
        names = [run.trace.sites[site].name for site in buffers["site"]]
        blocks(1, list(buffers["address"] / _KIB), size, names, theme.CATEGORIES[:2] + theme.CATEGORIES[3:])
        if run.fault:
            refused = buffers["bytes"].sum() / _KIB
            blocks(1, [refused], size, [tr("does not fit")], theme.ALERT)
        figures.mark(figure, tr("UB ends at {ub}", ub=format_bytes(run.chip.ub_bytes)), theme.ALERT, x=ub)
        return figure

    def fault(self, run: Run) -> str | None:
        return tr("does not fit") if run.fault else None


def _tile_bytes(run: Run) -> int:
    return run.knobs["tile"] * run.inputs["x"].itemsize
