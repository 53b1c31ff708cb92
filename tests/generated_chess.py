"""Lichess games that python-chess plays at random, and what is true of each of their moves."""

import random

import chess
import polars as pl

CONTROLS = {"60+0": (60, 0), "180+2": (180, 2), "900+10": (900, 10), "600+0": (600, 0)}
NO_CLOCKS = "600+0"
OPENINGS = {"Open Game": ["e4", "e5"], "Sicilian": ["e4", "c5"], "Indian": ["d4", "Nf6"]}
PLAYERS = 40
BOT = "player0"


def _evaluation(rng, white_cp):
    """A comment's evaluation, and what it comes to in clipped centipawns."""
    if (draw := rng.random()) < 0.03:
        return "", None
    if draw < 0.06:
        moves = rng.choice([-7, -1, 2, 12])
        return f"[%eval #{moves}]", 800 if moves > 0 else -800
    return f"[%eval {white_cp / 100}]", max(-800, min(800, white_cp))


def _game(rng, number, control):
    pair = rng.sample(range(PLAYERS), 2)
    ratings = [1200 + 20 * player + rng.randrange(-30, 30) for player in pair]
    (base, increment), opening = CONTROLS[control], rng.choice(list(OPENINGS))
    result = rng.choice([1, 0.5, 0])
    url = f"https://lichess.org/g{number:07}"
    tags = {
        "Site": url,
        "White": f"player{pair[0]}",
        "Black": f"player{pair[1]}",
        "Result": {1: "1-0", 0.5: "1/2-1/2", 0: "0-1"}[result],
        "UTCDate": "2024.03.01",
        # The file is in reverse order of time.
        "UTCTime": f"{23 - number // 60:02}:{59 - number % 60:02}:00",
        "WhiteElo": ratings[0],
        "BlackElo": ratings[1],
        "TimeControl": control,
        "Opening": opening,
    }
    tags |= {f"{side}Title": "BOT" for side in ("White", "Black") if tags[side] == BOT}
    board, clocks, white_cp, before = chess.Board(), [base, base], 0, None
    words, rows = [], []
    for ply in range(rng.randrange(16, 30)):
        side, sign = ply % 2, 1 - 2 * (ply % 2)
        move = rng.choice(list(board.legal_moves))
        move = board.parse_san(OPENINGS[opening][ply]) if ply < 2 else move
        position, notation = board.epd(), board.san(move)
        n_legal = board.legal_moves.count()
        board.push(move)
        if board.is_game_over():
            break
        think = None
        if ply >= 2 and control != NO_CLOCKS:
            think = min(clocks[side], rng.randrange(16 - pair[side] // 5))
            clocks[side] += increment - think
        white_cp -= sign * rng.randrange(-60, 500 - 8 * pair[side])
        comment, after = _evaluation(rng, white_cp)
        clock = f"[%clk 0:{clocks[side] // 60:02}:{clocks[side] % 60:02}]"
        clock = "" if control == NO_CLOCKS else clock
        words.append(f"{ply // 2 + 1}{'...' if side else '.'} {notation} {{ {comment} {clock} }}")
        rows.append(
            {
                "number": number,
                "url": url,
                "ply": ply,
                "name": f"player{pair[side]}",
                "rating": ratings[side],
                "is_white": side == 0,
                "score": float(1 - result if side else result),
                "time_control": control,
                "opening": opening,
                "position": position,
                "n_legal": n_legal,
                "notation": notation,
                "think_s": think,
                "clock_s": clocks[side] if clock else None,
                "best_value": None if before is None else sign * before,
                "loss": None if None in (before, after) else max(0, sign * (before - after)),
            }
        )
        before = after
    header = "".join(f'[{name} "{value}"]\n' for name, value in tags.items())
    return f"{header}\n{' '.join(words)} {tags['Result']}\n\n", rows


def write_lichess(path):
    """Three time controls with enough players for a cohort, and one without."""
    rng = random.Random(0)
    controls = ["60+0"] * 90 + ["180+2"] * 60 + ["900+10"] * 5 + [NO_CLOCKS] * 50
    games = [_game(rng, number, control) for number, control in enumerate(controls)]
    path.write_text("".join(text for text, _ in games))
    return pl.DataFrame([row for _, rows in games for row in rows], infer_schema_length=None)
