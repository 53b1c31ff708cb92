"""A study's sections of the report."""

from collections.abc import Iterator, Mapping
from typing import Any

import altair as alt
import polars as pl

from plylake.warehouse.studies import Sources
from plylake.web import study_tables
from plylake.web.charts import COLOURS, PLAIN, chart_of, to_svg
from plylake.web.page import Section
from plylake.web.summaries import SPLITS

PANEL = {"width": 380, "height": 190}
MOVE_TICKS = [1, 2, 5, 10, 20, 60, 120]


def _by_game(chart: Any) -> Any:
    header = alt.Header(labelFontSize=13)
    return chart.properties(**PANEL).facet(
        alt.Facet("game:N", title=None, header=header), columns=2
    )


def _accuracy(scores: pl.DataFrame) -> str:
    rows = scores.filter(labels="measured").select(
        "game", "n_moves", "accuracy", "features", split=pl.col("split").replace(SPLITS)
    )
    base = chart_of(rows.with_columns(chance=1 / 6))
    lines = base.mark_line().encode(
        x=alt.X(
            "n_moves:Q",
            title="Moves seen",
            scale=alt.Scale(type="log", nice=False),
            axis=alt.Axis(values=MOVE_TICKS),
        ),
        y=alt.Y("accuracy:Q", title="Tier exactly right", axis=alt.Axis(format="%")),
        color=alt.Color(
            "split:N", title="Split", scale=alt.Scale(domain=list(SPLITS.values()), range=COLOURS)
        ),
        strokeDash=alt.StrokeDash("features:N", title="Features"),
    )
    chance = base.mark_rule(color="#999").encode(y=alt.Y("mean(chance):Q"))
    return to_svg(_by_game(alt.layer(chance, lines)))


def _climbs(agents: pl.DataFrame) -> str:
    base = chart_of(agents.select("game", "family", "training_games", "rating", "low", "high"))
    most = int(agents["training_games"].to_numpy().max())
    ticks = [0, *(10**power for power in range(2, len(str(most))))]
    x = alt.X(
        "training_games:Q",
        title="Games of self-play",
        scale=alt.Scale(type="symlog", constant=100, nice=False),
        axis=alt.Axis(values=ticks, format=",d", labelOverlap=True),
    )
    elo: dict[str, Any] = {
        "title": "Elo",
        "scale": alt.Scale(zero=False),
        "axis": alt.Axis(format=PLAIN),
    }
    legend = alt.Legend(symbolOpacity=1)
    runs = alt.Color("family:N", title=None, scale=alt.Scale(range=COLOURS), legend=legend)
    base = base.encode(x=x, color=runs)
    bands = base.mark_area(opacity=0.15).encode(y=alt.Y("low:Q", **elo), y2="high:Q")
    lines = base.mark_line(point=True, strokeWidth=1.5).encode(y=alt.Y("rating:Q", **elo))
    return to_svg(_by_game(alt.layer(bands, lines)).resolve_scale(x="independent", y="independent"))


def sections(study: str, tables: Mapping[str, pl.DataFrame]) -> Iterator[Section]:
    sources, ladders, scores = Sources.of(study), tables["ladders"], tables["accuracy"]
    yield Section(
        "How early skill shows",
        "Each game has three training runs, and six checkpoints of each are read, at evenly spaced "
        "ratings. “By opponent” tests known agents, which a model can learn to recognise. “New "
        "agents” tests checkpoints that it never saw, and “new family” a whole run. A game's own "
        "features need no judge and no reference network. The grey line is guessing.",
        _accuracy(scores),
        [
            study_tables.accuracy(ladders, scores),
            study_tables.tells(tables["tells"]),
            study_tables.controls(scores),
        ],
    )
    starts = ", ".join(f"{n:,} in {game}" for game, n in ladders["game", "climbs_from"].rows())
    yield Section(
        "The checkpoints' ladders",
        "Each checkpoint's measured Elo, with its 90% interval. Concordance is the share of a "
        "run's pairs of checkpoints that are rated in training order. Games of self-play from "
        f"which the checkpoints stay clearly above the untrained network: {starts}.",
        _climbs(tables["agents"].filter(source=sources.checkpoints)),
    )
    if len(tables["ways"]):
        rungs = study_tables.rungs(tables["agents"].filter(source=sources.ways))
        yield Section(
            "Five ways to make a ladder",
            "Agents can be equally strong and err quite differently. Each cell is the tier exactly "
            "right / within one, in per cent, with all features.",
            tables=[*study_tables.ways(tables["ways"]), rungs],
        )
    yield Section(
        "Tactical density",
        "How often a position can be decided within two plies, in every judged source of these "
        "games. In a card game this looks at hidden cards, so no player could see it.",
        tables=[study_tables.density(tables["density"])],
    )
