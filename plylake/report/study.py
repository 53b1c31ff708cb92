"""A study's tables and charts."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import cycle, product

import numpy as np
import polars as pl

from plylake.report import charts
from plylake.report.charts import COLOURS, Axes, as_svg
from plylake.report.page import SPLITS, Chart, Section, Table, titled
from plylake.warehouse.studies import TELLS_AT, Sources

MOVE_TICKS = [1, 2, 5, 10, 20, 60, 120]
DASHES = ["-", "--", ":", "-."]
KINDS = {
    "checkpoint": "RL checkpoints",
    "imitator": "imitators",
    "lapse": "lapses",
    "temperature": "temperature",
    "blind_spot": "blind spot",
}
PHASES = ("opening", "middle", "end")
TELLS_SHOWN = 9
# These say much the same as the mean loss and the agreement, and would crowd out the game's own.
_LIKE_LOSS = "^mean_(.*_loss|better_share|is_(best|below_average|mistake|blunder)|regret)$"


def _cell(scores: pl.DataFrame, **keys: object) -> str:
    found = scores.filter(**keys).to_dicts()
    return f"{100 * found[0]['accuracy']:.1f} / {100 * found[0]['within_one']:.0f}" if found else ""


def _accuracy_table(ladders: pl.DataFrame, scores: pl.DataFrame) -> Table:
    columns, rows = list(product(("all", "own"), SPLITS)), []
    for ladder in ladders.to_dicts():
        own = scores.filter(game=ladder["game"], labels="measured")
        first = [f"{ladder['elo_range']:.0f}", f"{ladder['tier_gap']:.0f}"]
        first = [ladder["game"], *first, f"{ladder['concordance']:.2f}"]
        for n_moves in own["n_moves"].unique().sort():
            cells = (_cell(own, n_moves=n_moves, features=f, split=s) for f, s in columns)
            rows.append([*first, str(n_moves), *cells])
            first = [""] * len(first)
    return Table(
        "Tier exactly right / within one, in per cent, with all features and with the game's own. "
        "Guessing gets 16.7 / 44.",
        ["game", "Elo range", "tier gap", "concordance", "moves"]
        + [f"{features}: {SPLITS[split]}" for features, split in columns],
        rows,
    )


def _controls(scores: pl.DataFrame) -> Table:
    shuffled = scores.filter(labels="shuffled")
    return Table(
        "The same with all features, after shuffling the tiers among the agents. What is left "
        "above guessing is the model recognising an agent.",
        ["game", "moves", *SPLITS.values()],
        [
            [game, str(n), *(_cell(shuffled, game=game, n_moves=n, split=s) for s in SPLITS)]
            for game, n in shuffled.select("game", "n_moves").unique(maintain_order=True).rows()
        ],
    )


def _tells(by_feature: pl.DataFrame) -> Table:
    shown = by_feature.drop_nulls("gap").filter(~pl.col("feature").str.contains(_LIKE_LOSS))
    shown = shown.group_by("game", maintain_order=True).head(TELLS_SHOWN)
    return Table(
        f"The tells: means per move over {TELLS_AT} moves, in the bottom tier and the top. The gap "
        "between them is in standard deviations within a tier.",
        ["game", "feature", "bottom", "top", "gap"],
        [
            [game, feature.removeprefix("mean_"), f"{bottom:.3f}", f"{top:.3f}", f"{gap:.1f}"]
            for game, feature, bottom, top, gap in shown.rows()
        ],
    )


def _share(rows: pl.DataFrame, name: str) -> str:
    if rows.is_empty() or name not in rows or rows[name].has_nulls():
        return "n/a"
    return f"{100 * np.average(rows[name], weights=rows['n_positions']):.2f}"


def _shares(rows: pl.DataFrame) -> str:
    return f"{_share(rows, 'win_available_share')} / {_share(rows, 'can_blunder_share')}"


def _density(by_phase: pl.DataFrame) -> Table:
    def line(rows: pl.DataFrame, players: str) -> list[str]:
        phases = (_shares(rows.filter(phase=phase)) for phase in PHASES)
        count = f"{rows['n_positions'].sum():,}"
        shares = _shares(rows), *phases, _share(rows, "costly_share")
        return [rows["game"][0], rows["source"][0], players, count, *shares]

    lines = []
    for rows in by_phase.partition_by("game", "source", "players"):
        lines.append(line(rows, rows["players"][0]))
        if tiers := rows["tier"].drop_nulls().unique().sort().to_list():
            lines += [line(rows.filter(tier=t), f"tier {t}") for t in (tiers[0], tiers[-1])]
    return Table(
        "Tactical density: per cent of positions with a win at once / with a move that lets the "
        "opponent win at once. A position is costly if a move at random is a mistake on average.",
        ["game", "source", "players", "positions", "all", *PHASES, "costly"],
        lines,
    )


def _kinds(scores: pl.DataFrame) -> Iterator[Table]:
    for rows in scores.partition_by("n_moves"):
        game, n_moves = rows["game", "n_moves"].row(0)
        tests = {words: {"tested_on": kind, "split": "run"} for kind, words in KINDS.items()}
        tests[SPLITS["opponent"]] = {"split": "opponent"}
        yield Table.pivot(
            f"Five kinds of ladder in {game}, at N = {n_moves}: trained on the row, and tested on "
            "the column's agents from another training run. The last column tests the row's own "
            "agents against new opponents.",
            "trained on",
            ((KINDS[x], y, _cell(rows, trained_on=x, **tests[y])) for x in KINDS for y in tests),
        )


def _rungs(agents: pl.DataFrame) -> Table:
    means = agents.group_by("family", "rung").agg(pl.mean("rating"))
    means = means.sort(pl.col("family").cast(pl.Enum(list(KINDS))), "rung")
    cells = ((KINDS[kind], f"rung {rung:.0f}", f"{elo:.0f}") for kind, rung, elo in means.rows())
    title = "The rungs' Elo, measured again after they were picked: means over the training runs."
    return Table.pivot(title, "kind", cells)


def terminal_tables(tables: Mapping[str, pl.DataFrame]) -> list[Table]:
    accuracy = _accuracy_table(tables["ladders"], tables["accuracy"])
    return [_density(tables["density"]), *_kinds(tables["ways"]), _tells(tables["tells"]), accuracy]


def _by_game(rows: pl.DataFrame, *, same_y: bool) -> dict[Axes, pl.DataFrame]:
    games = rows.sort("game").partition_by("game")
    shown = dict(zip(charts.panels(len(games), same_y=same_y), games, strict=True))
    for axes, own in shown.items():
        charts.name(axes, titled(own["game"][0]))
    return shown


@as_svg
def _accuracy(scores: pl.DataFrame) -> list[Axes]:
    shown = _by_game(scores.filter(labels="measured"), same_y=True)
    dashes = dict(zip(sorted(set(scores["features"])), cycle(DASHES)))
    for axes, own in shown.items():
        for (split, name), colour in zip(SPLITS.items(), COLOURS, strict=False):
            for features, dash in dashes.items():
                style = {"label": f"{name}, {features}", "linestyle": dash, "marker": ""}
                rows = own.filter(split=split, features=features)
                charts.line(axes, rows, "n_moves", "accuracy", colour, **style)
        axes.axhline(1 / 6, color=COLOURS[-1], linewidth=1)
        most = own["n_moves"].to_numpy().max()
        charts.ticks(axes, (n for n in MOVE_TICKS if n <= most), "Moves seen", log=True)
        charts.from_zero(axes, charts.RIGHT_TIER, percent=True)
    return charts.legend(list(shown), "Test, and all features or the game's own")


@as_svg
def _climbs(agents: pl.DataFrame) -> list[Axes]:
    shown = _by_game(agents, same_y=False)
    colours = dict(zip(sorted(set(agents["family"])), cycle(COLOURS)))
    for axes, own in shown.items():
        axes.set_xscale("symlog", linthresh=100)
        for family, colour in colours.items():
            charts.line(
                axes, own.filter(family=family), "training_games", "rating", colour, label=family
            )
            charts.band(axes, own.filter(family=family), "training_games", colour)
        digits = len(str(int(own["training_games"].to_numpy().max())))
        charts.ticks(axes, [0, *(10**power for power in range(2, digits))], "Games of self-play")
        axes.set_ylabel("Rating (Elo)")
    return charts.legend(list(shown))


def _by_games(figures: Iterable[tuple[str, float]], form: str) -> str:
    return ", ".join(f"{figure:{form}} in {titled(game)}" for game, figure in figures)


def _how_early(scores: pl.DataFrame) -> Chart:
    usual = scores.filter(labels="measured", features="all", split="agent")
    last = usual.sort("game", "n_moves").unique("game", keep="last", maintain_order=True)
    conclusion = (
        "From the most moves, the share of new agents that are put in the right one of six tiers "
        f"of strength is {_by_games(last['game', 'accuracy'].rows(), '.0%')}. Guessing gets 17%."
    )
    return Chart(conclusion, _accuracy(scores))


def sections(study: str, tables: Mapping[str, pl.DataFrame]) -> Iterator[Section]:
    sources, ladders, scores = Sources.of(study), tables["ladders"], tables["accuracy"]
    yield Section(
        "How early skill shows",
        "Each game is learnt in several runs, and six checkpoints of each are observed, at evenly "
        "spaced ratings. “By opponent” tests known agents, which a model can learn to recognise. "
        "“New agents” tests checkpoints that it never saw, and “new family” a whole run. A game's "
        "own features need no judge and no reference network. The grey line is guessing.",
        _how_early(scores),
        [_accuracy_table(ladders, scores), _tells(tables["tells"]), _controls(scores)],
    )
    ranges = _by_games(ladders["game", "elo_range"].rows(), ".0f")
    starts = _by_games(ladders["game", "climbs_from"].rows(), ",")
    yield Section(
        "The checkpoints' ladders",
        "Each checkpoint's measured Elo, with its 90% interval. Concordance is the share of a "
        "run's pairs of checkpoints that are rated in training order. Games of self-play from "
        f"which the checkpoints stay clearly above the untrained network: {starts}.",
        Chart(
            f"Training spreads the agents' Elo over {ranges}.",
            _climbs(tables["agents"].filter(source=sources.checkpoints)),
        ),
    )
    if len(tables["ways"]):
        rungs = _rungs(tables["agents"].filter(source=sources.ways))
        yield Section(
            "Five kinds of ladder",
            "Agents can be equally strong and err quite differently. Each cell is the tier exactly "
            "right / within one, in per cent, with all features.",
            tables=[*_kinds(tables["ways"]), rungs],
        )
    yield Section(
        "Tactical density",
        "How often a position can be decided within two plies, in every judged source of these "
        "games. In a card game this looks at hidden cards, so no player could see it.",
        tables=[_density(tables["density"])],
    )
