"""Chess, as plylake sees it."""

from pathlib import Path

from plylake.agents.settings import FLAWS, Ranges
from plylake.games.chess.columns import FACTS, WORDING
from plylake.rules.spec import GameSpec, lazily

SPEC = GameSpec(
    name="chess",
    rules=lazily("plylake.games.chess.rules:CHESS"),
    folder=Path(__file__).parent,
    facts=FACTS,
    wording=WORDING,
    judges={
        "stated": lazily("plylake.judges.stated:StatedJudge"),
        "fast": lazily("plylake.games.chess.judge:fast"),
        "strong": lazily("plylake.games.chess.judge:strong"),
    },
    traits=lazily("plylake.games.chess.traits:traits"),
    loss_unit="centipawns",
    thresholds={
        "mistake_loss": 100,
        "blunder_loss": 300,
        "middle_ply": 20,
        "end_ply": 60,
        "decided_value": 800,
    },
    more_horizons=[10],
    headline={"move": 10},
    left_out={
        *("mean_log_loss", "mean_is_best", "mean_is_capture", "mean_gave_check"),
        *("mean_moved_pawn", "mean_moved_minor_piece", "mean_moved_rook"),
    },
    formats={"lichess": lazily("plylake.games.chess.lichess:LICHESS")},
    downloads={"lichess": lazily("plylake.games.chess.download:LICHESS")},
    is_written_as_pgn=True,
    ranges=Ranges(
        agents=240,
        games=20,
        flaws=FLAWS[1:],
        most_depth=8,
        unit=10,
        lures={"is_capture": 6, "gave_check": 8, "piece": 0.5},
    ),
    dial_agents=lazily("plylake.games.chess.agents:engine_agents"),
    board=lazily("plylake.games.chess.picture:BOARD"),
)
