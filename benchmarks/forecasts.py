"""The running rating on real games: its forecasts beside other systems', and planted smurfs.

    python benchmarks/forecasts.py CORPORA HOME [othello] [go] [dota] [smurfs]

No model has seen the games that are replayed. Othello's is the shipped one, which learnt up to
2016. Go's and Dota's are trained here on earlier games. A first and a last year may follow, for
other WTHOR games than those of 2017-2023.
"""

import logging
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from plylake import api
from plylake.cli import output
from plylake.report import forecasts, placement
from plylake.skill.estimator import serving_model
from plylake.skill.running import smurfs as listing
from plylake.skill.running.history import History, replayed
from plylake.skill.running.seats import SEATS
from plylake.warehouse.workspace import Workspace

MAPPINGS = Path(__file__).parent / "mappings"
# The mapping, the file, and the last day that is trained on. Dota has too few games to set any
# aside, so `evaluate` fits its model again to the earlier half, and scores the later.
TRAINED = {
    "go": ("go.yml", "go/ogs_9x9.sgf.zst", date(2016, 12, 31)),
    "dota": ("dota.yml", "dota/rd2l.csv.zst", None),
}
RATINGS = "select game_id, seat, rating as stated from seat_ratings where source = 'wthor'"
PLANTED, GAMES, BAD_GAMES = 60, 20, 5


def show(scores: api.Evaluation, source: str) -> None:
    tables = list(map(forecasts.table, scores.forecasts.partition_by("half")))
    tables += [x for x in placement.tables(vars(scores), source) if "launch" in x.title]
    output._tables(*tables)
    whole = scores.forecasts.filter(pl.col("player_games").str.starts_with("all"))
    output.frame(whole.pivot("method", index=["half", "player_games"], values="log_loss"))
    print(*whole.unique("method", keep="first", maintain_order=True)["settings"], sep="\n")
    tenths = scores.calibration.filter(pl.col("n_games") >= 500).group_by(
        "method", maintain_order=True
    )
    output.frame(
        tenths.agg(tenths=pl.len(), worst=(pl.col("forecast") - pl.col("score")).abs().max())
    )


def prepare_othello(corpora: Path, home: Path, first: int = 2017, last: int = 2023) -> None:
    years = {"since": date(first, 1, 1), "until": date(last, 12, 31)}
    api.ingest("wthor", corpora / "othello/wthor", home=home, **years)
    api.ingest("wof", corpora / "othello/wof", home=home)
    api.build(home=home)


def trained(game: str, corpora: Path, home: Path) -> None:
    mapping, file, until = TRAINED[game]
    source = api.ingest(MAPPINGS / mapping, corpora / file, home=home).source
    api.build(home=home)
    if not Workspace.open(home).site_model(game).exists():
        api.train(game, until=until, home=home)
    show(api.evaluate(game, since=until and until + timedelta(1), home=home), source)


def planted(rows: pl.DataFrame, seed: int, *, bad_games: int = 0) -> pl.DataFrame:
    """Twenty games in a row of some of the strongest fifth go to new accounts, with ids below 0.

    Each states a rating from the weakest fifth. With `bad_games`, it states none, and its first
    games have the readings of losses by the weakest tenth.
    """
    rng, players = np.random.default_rng(seed), rows.group_by("player_id", maintain_order=True)
    players = players.agg(pl.median("stated"), games=pl.len()).drop_nulls()
    weakest, weak, strong = np.quantile(players["stated"], [0.1, 0.2, 0.8])
    chosen = players.filter(pl.col("stated") >= strong, pl.col("games") >= GAMES)
    count, lows = min(PLANTED, len(chosen)), players["stated"].filter(players["stated"] <= weak)
    chosen = chosen.sample(count, seed=seed).select(
        "player_id",
        first=pl.Series(rng.random(count)) * (pl.col("games") - GAMES + 1) // 1,
        account=-1 - pl.int_range(count),
        low=pl.Series(rng.choice(lows, count)),
    )
    rows = rows.join(chosen, "player_id", "left", maintain_order="left")
    number = pl.int_range(pl.len()).over("player_id") - pl.col("first")
    rows = rows.with_columns(
        is_moved=number.is_between(0, GAMES - 1), is_bad=number.is_between(0, bad_games - 1)
    )
    bad = rows.filter(pl.col("stated") <= weakest, score=0)["reading"].drop_nulls()
    is_lost = pl.col("is_bad").any().over("game_id")
    return rows.with_columns(
        player_id=pl.when("is_moved").then("account").otherwise("player_id"),
        stated=pl.when("is_moved").then(None if bad_games else "low").otherwise("stated"),
        reading=pl.when("is_bad").then(pl.Series(rng.choice(bad, len(rows)))).otherwise("reading"),
        score=pl.when(is_lost).then(1.0 - pl.col("is_bad").fill_null(False)).otherwise("score"),
    )[SEATS.names()]


def first_listed(history: History, seats: pl.DataFrame) -> pl.DataFrame:
    """Each account is looked at after every one of its first twenty games."""
    pool, rows = replayed(history.scale, seats)
    runs = [
        each.filter(~pl.col("is_agent"))
        .drop_nulls("player_id")
        .with_columns(nth=pl.int_range(1, pl.len() + 1).over("player_id"))
        for each in (rows, listing.by_play_alone(rows, pool))
    ]
    looks = []
    for games in range(1, GAMES + 1):
        findings = listing.findings_of(*(x.filter(pl.col("nth") <= games) for x in runs), pool)
        looks.append(listing.totals_of(findings).with_columns(listed_at=games))
    listed = pl.concat(looks).filter(pl.col("evidence") >= 1 / listing.USUAL_RATE)
    accounts = (
        runs[0].group_by("player_id").agg(games=pl.len(), is_stated=pl.col("stated").count() > 0)
    )
    return accounts.join(listed.group_by("player_id").agg(pl.min("listed_at")), "player_id", "left")


def smurfs(home: Path) -> None:
    api.rate("othello", home=home)
    model = serving_model(workspace := Workspace.open(home), "othello")
    history = History.of(workspace, "othello", "wthor", model)
    rows = history.rows.update(
        api.sql(RATINGS, home=home), ["game_id", "seat"], maintain_order="left"
    )
    is_planted = pl.col("player_id").is_between(-PLANTED, -1)
    groups = {
        "planted": is_planted,
        "honest": ~is_planted,
        "honest, stated, 20 games": ~is_planted & pl.col("is_stated") & (pl.col("games") >= GAMES),
    }
    for title, bad_games in (("A low stated rating", 0), ("Five bad games first", BAD_GAMES)):
        runs = pl.concat(
            first_listed(history, planted(rows, x, bad_games=bad_games)) for x in range(5)
        )
        shares = {
            f"within {n}": (pl.col("listed_at") <= n).fill_null(False).mean().round(4)
            for n in (1, 3, 5, 8, 10, 20)
        }
        print(f"\n{title}: the share that is listed, over five plantings")
        output.frame(
            pl.concat(
                runs.filter(each).select(accounts=pl.lit(name), each=pl.len() // 5, **shares)
                for name, each in groups.items()
            )
        )


def main(corpora: str, home: str, *wanted: str) -> None:
    logging.disable(logging.WARNING)
    years = [int(each) for each in wanted if each.isdigit()]
    for name in [each for each in wanted if not each.isdigit()] or ("othello", *TRAINED, "smurfs"):
        if name in TRAINED:
            trained(name, Path(corpora), Path(home) / name)
            continue
        prepare_othello(
            Path(corpora), own := Path(home) / "".join(["othello", *map(str, years)]), *years
        )
        smurfs(own) if name == "smurfs" else show(api.evaluate("othello", home=own), "wthor")


if __name__ == "__main__":
    main(*sys.argv[1:])
