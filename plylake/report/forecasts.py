"""The running rating beside other systems: a table for the terminal, and the report's section."""

from collections.abc import Iterator, Mapping

import polars as pl

from plylake.report import charts
from plylake.report.charts import Axes, as_svg
from plylake.report.page import Chart, Section, Table

METHODS = {
    "plylake": "plylake",
    "plylake_results": "plylake, results alone",
    "glicko2": "Glicko-2",
    "openskill": "OpenSkill",
    "elo": "Elo",
}
_COLOURS = dict(zip(METHODS, [*charts.COLOURS[:3], "#CC79A7", charts.COLOURS[3]], strict=True))
_BANDS = {"all": "all games", "all 1-10": "everybody has had 1-10"}
FEWEST_IN_A_TENTH = 20  # games, to be drawn


def _shown(scores: pl.DataFrame) -> pl.DataFrame:
    return scores.filter(half=scores["half"].min())  # both halves, where the model saw neither


def table(scores: pl.DataFrame) -> Table:
    """Of one source."""
    rows, cells = _shown(scores), []
    for method, name in METHODS.items():
        for row in rows.filter(method=method).to_dicts():
            band = _BANDS.get(row["player_games"], f"the newest has had {row['player_games']}")
            figures = f"{row['log_loss']:.3f} / {row['accuracy']:.1%}"
            cells += [(band, "games", f"{row['n_games']:,}"), (band, name, figures)]
    which = "the games" if rows["half"][0] == "both" else "the later half of the games"
    return Table.pivot(
        f"Forecasts of {which} in {rows['source'][0]!r}, each from those before it: log-loss / "
        "accuracy. A coin gets 0.693 / 50% in a duel.",
        "earlier games",
        cells,
    )


@as_svg
def _chart(scores: pl.DataFrame, tenths: pl.DataFrame) -> list[Axes]:
    learning, honesty = shown = charts.panels(2)
    bands = _shown(scores).filter(~pl.col("player_games").is_in(list(_BANDS)))
    names = bands["player_games"].unique(maintain_order=True).to_list()
    bands = bands.with_columns(band=pl.col("player_games").replace_strict(names, range(len(names))))
    honesty.plot([0, 1], [0, 1], color=charts.GREY, linestyle="--", linewidth=1)
    tenths = tenths.filter(pl.col("n_games") >= FEWEST_IN_A_TENTH)
    for order, (method, name) in enumerate(METHODS.items()):
        colour, style = _COLOURS[method], {"label": name, "zorder": 10 - order}
        charts.line(learning, bands.filter(method=method), "band", "log_loss", colour, **style)
        charts.line(honesty, tenths.filter(method=method), "forecast", "score", colour, **style)
    learning.set_xticks(range(len(names)), names, rotation=30)
    learning.set(xlabel="Earlier games of the newest player", ylabel="Forecast error (log-loss)")
    honesty.set(
        xlabel="Forecast chance of winning", ylabel="Share that was won", xlim=(0, 1), ylim=(0, 1)
    )
    return charts.legend(shown)


def sections(results: Mapping[str, pl.DataFrame]) -> Iterator[Section]:
    """From one game's result tables, by their names."""
    for (source,), scores in results["forecasts"].partition_by("source", as_dict=True).items():
        best = _shown(scores).filter(player_games="all").sort("log_loss")["method"][0]
        panels = _chart(scores, results["calibration"].filter(source=source))
        yield Section(
            f"Forecasting the games in “{source}”",
            "Everybody starts unrated, and the other systems' settings were tuned on the earlier "
            "half of the games. In the second chart, forecasts that come true as often as they say "
            "lie on the dashed line.",
            Chart(f"The smallest errors are those of {METHODS[best]}.", panels),
            [table(scores)],
        )
