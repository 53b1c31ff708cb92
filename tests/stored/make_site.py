"""Write a site's whole workspace, its files and what it held, for later releases to open.

Run it with the release's code on the path: `python make_site.py site-COMMIT.tar.xz`.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from plylake import api
from plylake.warehouse.schema import TABLES

SEATS = "game: duel\nper: seat\nid: match\nplayed_at: day\nplayer: name\nscore: won\n"
MAPPINGS = {
    "bots.csv": SEATS + "source: bots\nagent: true\ntelemetry: [aim]\n",
    "people.csv": SEATS + "source: people\ntelemetry: [aim]\n",
    "list.csv": "game: duel\nsource: list\nper: player\nplayer: name\nrating: elo\nas_of: day\n",
    "throws.jsonl": (
        "game: darts\nsource: pub\nper: move\nid: match\nply: throw\nplayer: name\n"
        "telemetry: [aim]\n"
    ),
    "league.csv": (
        "game: darts\nsource: league\nid: match\nwinner: winner\n"
        "seats: [{player: home}, {player: away}]\n"
    ),
    "club.pgn": "extends: pgn\nsource: club\n",
}
LEAGUE = """\
match,home,away,winner
m1,Ann,McBride,Ann
m2,ANN,Éva,Éva
m3,McBride,Éva,draw
m4,Gone,Ann,Gone
m5,Ann,McBride,nobody
"""
CORRECTION = "match,home,away,winner\nm1,Ann,McBride,McBride\n"
CLUB = """\
[Event "Club night"]
[Date "2024.03.09"]
[White "Müller, Jörg"]
[Black "DeVries"]
[WhiteElo "1710"]
[TimeControl "600+5"]
[Result "0-1"]

1. f3 {[%clk 0:10:00]} e5 {[%clk 0:10:01]} 2. g4 {[%clk 0:09:50]} Qh4# {[%clk 0:10:02]} 0-1

[Event "Club night"]
[Date "2024.03.??"]
[White "devries"]
[Black "Müller, Jörg"]
[Result "1/2-1/2"]

1. d4 d5 2. c4 (2. Nf3) e6 1/2-1/2
"""
OWN_MODELS = {
    "squared_aim": """\
select game_id, seat, value * value as squared_aim
from {{ ref('stg_telemetry') }}
where game = 'duel' and name = 'aim'
""",
    "own_features": """\
{{ config(tags=['features']) }}

{{ plylake.means_over_first_games(ref('squared_aim')) }}
""",
}
rng = np.random.default_rng(0)


def skills(kind, count):
    return {f"{kind}{n}": skill for n, skill in enumerate(np.linspace(-2, 2, count))}


def duels(players, rounds):
    pairs = np.concatenate([rng.permutation(list(players)) for _ in range(rounds)]).reshape(-1, 2)
    rows = []
    for match, pair in enumerate(pairs.tolist()):
        winner = max(pair, key=lambda name: players[name] + rng.gumbel())
        rows += [
            {"match": match, "day": date(2024, 1, 1) + timedelta(match), "name": name}
            | {"won": int(name == winner), "aim": round(players[name] + rng.normal(), 2)}
            for name in pair
        ]
    return pl.DataFrame(rows)


def write_files(folder):
    people = skills("McPerson", 40)
    duels(skills("DeepBot", 30), 12).write_csv(folder / "bots.csv")
    duels(people, 3).write_csv(folder / "people.csv")
    duels(skills("Newcomer", 6), 2).write_csv(folder / "newcomers.csv")
    listed = {"name": list(people), "elo": [round(2000 + 200 * x) for x in people.values()]}
    pl.DataFrame(listed).with_columns(day=date(2024, 1, 1)).write_csv(folder / "list.csv")
    throws = [
        {"match": match, "throw": ply, "name": ("Ann", "McBride", "Éva")[(match + ply % 2) % 3]}
        | {"aim": round(rng.random(), 2)}
        for match in range(4)
        for ply in range(6)
    ]
    pl.DataFrame(throws).write_ndjson(folder / "throws.jsonl")
    (folder / "league.csv").write_text(LEAGUE, "utf-8")
    (folder / "correction.csv").write_text(CORRECTION, "utf-8")
    (folder / "club.pgn").write_text(CLUB, "cp1252")
    for name, mapping in MAPPINGS.items():
        (folder / name).with_suffix(".yml").write_text(mapping)


def ratings(folder):
    estimates = api.estimate("duel", folder / "newcomers.csv", home=folder / "home")
    return {each.player: each.rating for each in estimates}


def run_site(folder):
    home = folder / "home"
    for file in (folder / name for name in MAPPINGS):
        api.ingest(file.with_suffix(".yml"), file, keep_names=True, home=home)
    api.ingest(folder / "league.yml", folder / "correction.csv", replace=True, home=home)
    api.void("league", "m3", home=home)
    api.erase("gone", source="league", home=home)
    for name, sql in OWN_MODELS.items():
        (home / "dbt" / "models" / f"{name}.sql").write_text(sql)
    api.build(home=home)
    api.train("duel", home=home)
    trained = ratings(folder)
    api.calibrate("duel", source="people", home=home)
    history = [[each.event, each.version] for each in api.models("duel", home=home).history]
    held = {"files": list(MAPPINGS), "history": history}
    held |= {"trained": trained, "calibrated": ratings(folder)}
    (folder / "held").mkdir()
    (folder / "held" / "site.json").write_text(json.dumps(held, indent=1))
    for table in (*TABLES, "facts"):
        api.sql(f"from {table}", home=home).write_parquet(folder / "held" / f"{table}.parquet")
    for name in ("dbt_logs", "dbt_target"):  # they hold the paths of this installation
        shutil.rmtree(home / "scratch" / name)


def main(out):
    def anonymous(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tempfile.TemporaryDirectory() as name, tarfile.open(out, "w:xz", preset=9) as archive:
        write_files(Path(name))
        run_site(Path(name))
        archive.add(name, ".", filter=anonymous)


if __name__ == "__main__":
    main(sys.argv[1])
