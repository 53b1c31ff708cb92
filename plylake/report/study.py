"""A study's sections of the report."""

from collections.abc import Iterator, Mapping
from itertools import cycle

import polars as pl

from plylake.report import study_tables
from plylake.report.figures import (
    COLOURS,
    Axes,
    as_svg,
    band,
    from_zero,
    legend,
    line,
    panels,
    ticks,
)
from plylake.report.page import Section
from plylake.report.summaries import SPLITS
from plylake.warehouse.studies import Sources

PANEL_HEIGHT = 260
MOVE_TICKS = [1, 2, 5, 10, 20, 60, 120]
DASHES = ["-", "--", ":", "-."]


def _by_game(rows: pl.DataFrame, *, same_y: bool) -> dict[Axes, pl.DataFrame]:
    games = rows.sort("game").partition_by("game")
    shown = dict(zip(panels(len(games), 2, PANEL_HEIGHT, same_y=same_y), games, strict=True))
    for axes, own in shown.items():
        axes.set_title(own["game"][0])
    return shown


@as_svg
def _accuracy(scores: pl.DataFrame) -> Axes:
    shown = _by_game(scores.filter(labels="measured"), same_y=True)
    dashes = dict(zip(sorted(set(scores["features"])), cycle(DASHES)))
    for axes, own in shown.items():
        for (split, name), colour in zip(SPLITS.items(), COLOURS, strict=False):
            for features, dash in dashes.items():
                style = {"label": f"{name}, {features}", "linestyle": dash, "marker": ""}
                rows = own.filter(split=split, features=features)
                line(axes, rows, "n_moves", "accuracy", colour, **style)
        axes.axhline(1 / 6, color=COLOURS[-1], linewidth=1)
        most = own["n_moves"].to_numpy().max()
        ticks(axes, (n for n in MOVE_TICKS if n <= most), "Moves seen", log=True)
        from_zero(axes, "Tier exactly right", percent=True)
    return legend(list(shown), "Split, features", columns=len(SPLITS))


@as_svg
def _climbs(agents: pl.DataFrame) -> Axes:
    shown = _by_game(agents, same_y=False)
    colours = dict(zip(sorted(set(agents["family"])), cycle(COLOURS)))
    for axes, own in shown.items():
        axes.set_xscale("symlog", linthresh=100)
        for family, colour in colours.items():
            line(axes, own.filter(family=family), "training_games", "rating", colour, label=family)
            band(axes, own.filter(family=family), "training_games", colour)
        digits = len(str(int(own["training_games"].to_numpy().max())))
        ticks(axes, [0, *(10**power for power in range(2, digits))], "Games of self-play")
        axes.set_ylabel("Elo")
    return legend(list(shown))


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
