"""Models that are trained on people, with each kind of label, and scored on other games.

    python benchmarks/people.py CORPORA HOME [GAME[/LABELS[/JUDGE]]...]

It gives the first table of docs/about/results.md. Each game gets a workspace under HOME, and a run
resumes where it stopped. People are always scored against their stated ratings. The models stay in
HOME, and tools/ship_people.py takes those that ship from there. Chess's `fast` needs Stockfish.
"""

import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from itertools import product
from pathlib import Path
from typing import Any

import polars as pl
from backports import zstd

from plylake import api
from plylake.cli import output
from plylake.judges.lake import Limits, judge_moves
from plylake.skill.finding import find_model
from plylake.skill.labels import KINDS, RATINGS
from plylake.skill.marts import game_marts
from plylake.skill.regression import only_features
from plylake.skill.scoring.people import score_site, site_to_score
from plylake.warehouse.workspace import Workspace

MAPPINGS = Path(__file__).parent / "mappings"
SCORED_CHESS = slice(10_000, 13_500)
LAST_OTHELLO_DAY, LAST_DOTA_DAY = date(2016, 12, 31), date(2025, 6, 30)
ENGINE_LIMITS = Limits(date(2022, 10, 20), games_per_player=2)

Preparation = Callable[[Path, Path, str], None]
HORIZONS = {"move": [5, 10, 20], "game": [1, 5]}


def othello(corpora: Path, home: Path, judge: str) -> None:
    """The policy learns from every game. The trees need only some of each player's judged."""
    api.ingest("wthor", corpora / "othello/wthor", home=home)
    api.ingest("wof", corpora / "othello/wof", home=home)
    for limits in (
        Limits(None, date(2010, 12, 31), games_per_player=4),
        Limits(date(2011, 1, 1), LAST_OTHELLO_DAY, games_per_player=12),
    ):
        judge_moves(Workspace.open(home), "othello", None, limits, judge)
    api.build(since=date(2017, 1, 1), rated=True, home=home)


def chess(corpora: Path, home: Path, judge: str) -> None:
    """It learns from no game of anybody who is scored. An engine is too slow to judge them all."""
    with zstd.open(corpora / "chess/lichess_rapid_analysed.pgn.zst", "rt") as file:
        games = re.split(r"(?m)^(?=\[Event )", file.read())[1:]
    players = [set(re.findall(r'\[(?:white|black) "(.*)"\]', each.lower())) for each in games]
    scored = set().union(*players[SCORED_CHESS])
    others = [each for each, own in zip(games, players, strict=True) if scored.isdisjoint(own)]
    home.mkdir(parents=True, exist_ok=True)
    for source, own in (("learnt", others), ("scored", games[SCORED_CHESS])):
        (path := home / f"{source}.pgn").write_text("".join(own))
        api.ingest("lichess", path, source=source, home=home)
    if judge == "fast":
        judge_moves(Workspace.open(home), "chess", "learnt", ENGINE_LIMITS, judge)
        api.build(source="scored", moves_per_player=10, home=home)
    else:
        api.build(judge=judge, home=home)


def by_player(game: str, file: str, *players: str) -> Preparation:
    """Every game of a fifth of the players is set aside. Their opponents may have been seen."""

    def prepare(corpora: Path, home: Path, _judge: str) -> None:
        home.mkdir(parents=True, exist_ok=True)
        is_held = " or ".join(f"regexp_matches({each}, '^p[0-9]*[05]$')" for each in players)
        for source, where in (("learnt", f"not ({is_held})"), ("scored", is_held)):
            keys = f'namespace: {game}\nwhere: "{where}"\n'
            (path := home / f"{source}.yml").write_text(
                (MAPPINGS / f"{game}.yml").read_text() + keys
            )
            api.ingest(path, corpora / game / file, source=source, home=home)
        api.build(home=home)

    return prepare


def dota(corpora: Path, home: Path, _judge: str) -> None:
    """Nearly every match has one of any fifth of the players, so it is split by date."""
    api.ingest(MAPPINGS / "dota.yml", corpora / "dota/rd2l.csv.zst", home=home)
    api.build(home=home)


@dataclass(frozen=True)
class Corpus:
    prepare: Preparation
    training: dict[str, Any]  # what `train` is told
    scoring: dict[str, Any]  # which games are scored
    judges: tuple[str, ...] = ("none",)  # all but the first only with ratings


TWO_SOURCES = {"people": "learnt"}, {"source": "scored"}
BY_DATE = {"people": "wthor", "until": LAST_OTHELLO_DAY}, {"source": "wthor"}
CORPORA = {
    "othello": Corpus(othello, *BY_DATE, ("strong", "fast")),
    "chess": Corpus(chess, *TWO_SOURCES, ("stated", "rules", "fast")),
    "go": Corpus(by_player("go", "ogs_9x9.sgf.zst", "PB", "PW"), *TWO_SOURCES),
    "hex": Corpus(by_player("hex", "little_golem_13x13.csv.zst", "black", "white"), *TWO_SOURCES),
    "scrabble": Corpus(by_player("scrabble", "woogles.csv.zst", "nickname2"), *TWO_SOURCES),
    "dota": Corpus(dota, {"until": LAST_DOTA_DAY}, {"source": "rd2l", "since": date(2025, 7, 1)}),
}


def scores(game: str, home: Path, source: str, since: date | None = None) -> pl.DataFrame:
    """As in `eval_people`, but only at a few horizons, which takes far less time.

    `inside` is the share of ratings in the 90% intervals. It means something only with `ratings`.
    """
    with game_marts(Workspace.open(home), game) as marts:
        model = find_model(marts.workspace, game, for_site=True)
        site = site_to_score(marts, source, (since, None), model)
    shown = site.people.filter(pl.col("n_moves").is_in(HORIZONS[model.about.unit]))
    parts = list(score_site([model], replace(site, people=shown), None))
    for name, rows in parts:
        if name == "smurfs" and rows["n_moves"][0] == 20:
            output.frame(rows)
    shown = shown.hstack(model.estimate(only_features(shown, model.about.columns))["low", "high"])
    players = shown.group_by("n_moves", "player").agg(
        inside=pl.col("rating").is_between("low", "high").mean()
    )
    inside = players.group_by("n_moves").agg(pl.mean("inside").round(3))
    return pl.concat(rows for name, rows in parts if name == "people").join(inside, "n_moves")


def run(game: str, labels: str, judge: str, corpora: Path, home: Path) -> None:
    corpus, built, name = CORPORA[game], home / "built", f"{labels}-{judge}"
    if (home / f"{name}.parquet").exists():
        return
    if not built.exists() or built.read_text() != judge:
        corpus.prepare(corpora, home, judge)
        built.write_text(judge)
    try:
        trained = api.train(game, labels=labels, force=True, home=home, **corpus.training)
    except api.PlylakeError as error:
        return print(f"{game}, {labels}: {error}")
    output.trained(trained)
    shutil.copyfile(trained.path, home / f"{name}.zip")
    keys = pl.DataFrame({"game": game, "labels": labels, "judge": judge})
    found = keys.join(scores(game, home, **corpus.scoring), how="cross")
    found.write_parquet(home / f"{name}.parquet")


def show(home: Path) -> None:
    rows = pl.concat(map(pl.read_parquet, sorted(home.glob("*/*.parquet"))), how="diagonal_relaxed")
    methods = ["trained_on_people", "best_feature", "trained_lead_over_best_feature"]
    rows = rows.filter(
        pl.col("method").is_in(methods), pl.col("player_games").is_in(["all", "unseen"])
    )
    rho = pl.format("{} ({} to {})", *(pl.col(x).round(3) for x in ("rho", "low", "high")))
    keys = ["game", "judge", "labels", "n_moves", "player_games", "n_players"]
    rows = rows.with_columns(rho=rho, feature=pl.col("feature").max().over(keys))
    output.frame(rows.pivot("method", index=[*keys, "inside", "feature"], values="rho").sort(keys))


def main(corpora: str, home: str, *wanted: str) -> None:
    with api.show_progress():
        for game, *only in (each.split("/") for each in wanted or CORPORA):
            first = (judges := only[1:] or CORPORA[game].judges)[0]
            for judge, labels in product(judges, only[:1] or KINDS):
                if judge == first or labels == RATINGS:
                    run(game, labels, judge, Path(corpora), Path(home) / game)
    show(Path(home))


if __name__ == "__main__":
    main(*sys.argv[1:])
