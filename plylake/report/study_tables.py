"""A study as tables of text, the same in the terminal and in the report."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl

from plylake.report.summaries import SPLITS, Summary

WAYS = {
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


def moves(n_moves: int) -> str:
    return f"{n_moves} move{'' if n_moves == 1 else 's'}"


def _cell(scores: pl.DataFrame, **keys: object) -> str:
    found = scores.filter(**keys).to_dicts()
    return f"{100 * found[0]['accuracy']:.1f} / {100 * found[0]['within_one']:.0f}" if found else ""


def accuracy(ladders: pl.DataFrame, scores: pl.DataFrame) -> Summary:
    columns, rows = list(product(("all", "own"), SPLITS)), []
    for ladder in ladders.to_dicts():
        own = scores.filter(game=ladder["game"], labels="measured")
        first = [f"{ladder['elo_range']:.0f}", f"{ladder['tier_gap']:.0f}"]
        first = [ladder["game"], *first, f"{ladder['concordance']:.2f}"]
        for n_moves in own["n_moves"].unique().sort():
            cells = (_cell(own, n_moves=n_moves, features=f, split=s) for f, s in columns)
            rows.append([*first, str(n_moves), *cells])
            first = [""] * len(first)
    return Summary(
        "Tier exactly right / within one, in per cent, with all features and with the game's own. "
        "Guessing gets 16.7 / 44.",
        ["game", "Elo range", "tier gap", "concordance", "moves"]
        + [f"{features}: {SPLITS[split]}" for features, split in columns],
        rows,
    )


def controls(scores: pl.DataFrame) -> Summary:
    shuffled = scores.filter(labels="shuffled")
    return Summary(
        "The same with all features, after shuffling the tiers among the agents. What is left "
        "above guessing is the model recognising an agent.",
        ["game", "moves", *SPLITS.values()],
        [
            [game, str(n), *(_cell(shuffled, game=game, n_moves=n, split=s) for s in SPLITS)]
            for game, n in shuffled.select("game", "n_moves").unique(maintain_order=True).rows()
        ],
    )


def tells(by_feature: pl.DataFrame) -> Summary:
    shown = by_feature.drop_nulls("gap").filter(~pl.col("feature").str.contains(_LIKE_LOSS))
    shown = shown.group_by("game", maintain_order=True).head(TELLS_SHOWN)
    return Summary(
        "The tells: means per move over 20 moves, in the bottom tier and the top. The gap between "
        "them is in standard deviations within a tier.",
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


def density(by_phase: pl.DataFrame) -> Summary:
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
    return Summary(
        "Tactical density: per cent of positions with a win at once / with a move that lets the "
        "opponent win at once. A position is costly if a move at random is a mistake on average.",
        ["game", "source", "players", "positions", "all", *PHASES, "costly"],
        lines,
    )


def ways(scores: pl.DataFrame) -> Iterator[Summary]:
    for rows in scores.partition_by("n_moves"):
        yield Summary(
            f"Five ways to make a Connect Four ladder, from {moves(rows['n_moves'][0])}: trained "
            "on the row, and tested on the column's agents from another training run. The last "
            "column tests the row's own agents against new opponents.",
            ["trained on", *WAYS.values(), SPLITS["opponent"]],
            [
                [
                    label,
                    *(_cell(rows, trained_on=way, tested_on=other, split="run") for other in WAYS),
                    _cell(rows, trained_on=way, split="opponent"),
                ]
                for way, label in WAYS.items()
            ],
        )


def rungs(agents: pl.DataFrame) -> Summary:
    means = agents.group_by("family", "rung").agg(pl.mean("rating")).sort("rung")
    return Summary(
        "The rungs' Elo, measured again after they were picked: means over the training runs.",
        ["way", *(f"rung {rung:.0f}" for rung in means["rung"].unique().sort())],
        [
            [label, *(f"{rating:.0f}" for rating in means.filter(family=way)["rating"])]
            for way, label in WAYS.items()
        ],
    )
