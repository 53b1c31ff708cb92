"""Each of the report's charts, from a few made-up rows."""

import re
import subprocess
import sys
from itertools import product
from xml.etree import ElementTree

import polars as pl
import pytest
from helpers import ROOT

from plylake.report import alphazero, baseline, charts, ladders, people, placement, study

TIERS, HORIZONS = range(1, 7), (1, 5, 20)
ODD = "$a_{ <王> $"


def rows(values, **keys):
    """A row for each choice of `keys`, whose `values` rise from row to row."""
    frame = pl.DataFrame(list(product(*keys.values())), schema=list(keys), orient="row")
    rising = (pl.int_range(pl.len()) + 1) / (pl.len() + 1)
    return frame.with_columns(**{name: rising * top for name, top in values.items()})


ELO = {"rating": 2000, "low": 1900, "high": 2100}
MEANS = {"mean_value": 3, "deviation": 1}
SEEN = {"n_moves": HORIZONS, "unit": ["move"]}
SPLITS = ["opponent", "agent", "family"]
GAMES = ["othello", "leduc_holdem", "connect_four"]
CHARTS = {
    "ladder": (lambda: ladders._ladder(rows(ELO, tier=TIERS, n=range(4)), "Elo"), "Elo"),
    "ladder without intervals": (
        lambda: ladders._ladder(rows(ELO, tier=[1, 2]).with_columns(low=None, high=None), ODD),
        ODD,
    ),
    "accuracy": (
        lambda: ladders._accuracy(
            rows({"accuracy": 0.7, "likeliest_accuracy": 0.8}, **SEEN, split=SPLITS), 6
        ),
        "new agents, likeliest tier",
    ),
    "tells": (
        lambda: ladders._tells(
            ladders._widest(rows(MEANS, game=["arena"], tier=TIERS, feature=[ODD, *"abcd"]))
        ),
        f"“{ODD.replace('_', ' ')}”",
    ),
    "tells in words": (
        lambda: ladders._tells([rows(MEANS, game=["othello"], tier=TIERS, feature=["mean_loss"])]),
        "Loss per move (discs)",
    ),
    "transfer": (
        lambda: people._chart(
            rows(
                {"rho": 0.8, "low": 0.7, "high": 0.9},
                **SEEN,
                method=["zero_shot", "best_feature"],
                player_games=["all"],
            )
        ),
        "best single feature",
    ),
    "estimates": (lambda: charts.scatter(rows(ELO | {"estimate": 9}, n=TIERS), ODD).panels, ODD),
    "labels": (
        lambda: placement._chart("labels", rows({"rho": 1}, n_players=[0, 50], method=["trees"])),
        "agents only",
    ),
    "launch": (
        lambda: placement._chart("launch", rows({"rho": 1}, n_moves=HORIZONS, method=["results"])),
        "results alone",
    ),
    "alphazero": (
        lambda: alphazero._chart(
            rows(ELO, training_seconds=[0, 60, 600], simulations=[16.0, 256.0]), 1500
        ),
        "256",
    ),
    "heat map": (
        lambda: baseline._heat_map(rows({"rho": 1}, fitted_on=[ODD, "b"], scored_on=[ODD, "b"])),
        ".80",
    ),
    "baseline": (
        lambda: baseline._curves(
            rows(
                dict(zip(baseline.AXES, (0.3, 0.5, 0.7), strict=True)),
                n_games=HORIZONS,
                cohort="abcd",
            )
        ),
        "efficiency",
    ),
    "partners": (
        lambda: ladders._partners(
            rows({"estimate": 2000, "score": 1}, tier=TIERS, whose=ladders.WHOSE)
        ),
        "Mean score (1 is a win)",
    ),
    "study": (
        lambda: study._accuracy(
            rows(
                {"accuracy": 0.8},
                n_moves=HORIZONS,
                split=SPLITS,
                features=["all", "own"],
                game=GAMES,
                labels=["measured"],
            )
        ),
        "new family, own",
    ),
    "climbs": (
        lambda: study._climbs(rows(ELO, training_games=[0, 300, 20000], family="ab", game=GAMES)),
        "10,000",
    ),
}


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_is_svg_that_fits_a_phone_with_plain_words_as_text(name):
    draw, words = CHARTS[name]
    panels = list(map(ElementTree.fromstring, draw()))
    texts = [x.text for each in panels for x in each.iter("{http://www.w3.org/2000/svg}text")]
    assert words in texts
    assert {each.get("width") for each in panels} == {"270pt"}  # 360 pixels
    assert [each for each in texts if re.search(r"ρ|mean_|^Tier$", each)] == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_charts_are_drawn_within_a_limit_on_address_space():
    source = f"""
import resource
resource.setrlimit(resource.RLIMIT_AS, [12_000_000 * 1024] * 2)
from report.{__name__} import CHARTS
print(CHARTS["ladder"][0]())
"""
    done = subprocess.run([sys.executable, "-c", source], cwd=ROOT / "tests", capture_output=True)
    assert b"</svg>" in done.stdout, done.stderr
