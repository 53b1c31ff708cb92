"""What lies behind an estimate, in words."""

from collections.abc import Iterator, Mapping

import polars as pl

from plylake.models.reader import Budget

FEATURES_TOLD, MOVES_TOLD = 4, 3

UNITS = {
    "othello": "discs",
    "chess": "centipawns",
    "backgammon": "points",
    "belote": "points",
    "leduc_holdem": "chips",
}
USUAL_UNIT = "wins"

# These all measure one thing, and the trees share its effect among them as they happen to.
_ACCURACY = {
    f"mean_{name}"
    for name in (
        *("loss", "log_loss", "relative_loss", "capped_loss", "excess_loss"),
        *("opening_loss", "serious_loss"),
        *("better_share", "is_best", "is_below_average", "is_mistake", "is_blunder"),
        *("weak_log_likelihood", "middle_log_likelihood", "strong_log_likelihood"),
    )
}
_WORDS = {
    "opening_popularity": "the popularity of their opening moves",
    "opening_company": "the strength of the people who open as they do",
    "mean_log_think_time": "their time to think, in ln(1 + seconds),",
}


def _number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:z.3g}"


def _comparison(name: str, value: float, budget: Budget, unit: str) -> str:
    typical = budget.typical[name]
    if name == "mean_loss":
        return f"They lose {_number(value)} {unit} a move, where {_number(typical)} is typical"
    plain = name.removeprefix("mean_").replace("_", " ")
    subject = _WORDS.get(name, f"“{plain}”")
    verb = "averages" if name.startswith("mean_") else "is"
    sentence = f"{subject} {verb} {_number(value)}, where {_number(typical)} is typical"
    return sentence[0].upper() + sentence[1:]


def of_features(
    game: str, values: Mapping[str, float | None], effects: Mapping[str, float], budget: Budget
) -> Iterator[str]:
    """The features that moved the rating most, each with how far."""
    merged: dict[str, float] = {}
    for name, effect in effects.items():
        theme = "mean_loss" if name in _ACCURACY and "mean_loss" in effects else name
        merged[theme] = merged.get(theme, 0) + effect
    told = [
        (name, value)
        for name in sorted(merged, key=lambda name: -abs(merged[name]))
        if (value := values[name]) is not None and name in budget.typical and merged[name]
    ]
    for name, value in told[:FEATURES_TOLD]:
        change = f"{'adds' if merged[name] > 0 else 'takes off'} {_number(abs(merged[name]))}"
        yield f"{_comparison(name, value, budget, UNITS.get(game, USUAL_UNIT))}: that {change}."


def of_moves(game: str, moves: pl.DataFrame) -> Iterator[str]:
    """From a player's judged moves, with `game_no`: how many were best, and the costliest."""
    told = ("loss", "n_legal", "best_move", "game_no", "move_no", "notation")
    rows = moves[[name for name in told if name in moves]].to_dicts()
    choices = [each for each in rows if each["loss"] is not None and each["n_legal"] > 1]
    worst = sorted((each for each in choices if each["loss"] > 0), key=lambda each: -each["loss"])
    if choices:
        yield f"{len(choices) - len(worst)} of their {len(choices)} choices lost nothing."
    for move in worst[:MOVES_TOLD]:
        better = f"; the judge prefers {move['best_move']}" if move.get("best_move") else ""
        yield (
            f"Game {move['game_no']}, move {move['move_no']}: {move['notation']} lost "
            f"{_number(move['loss'])} {UNITS.get(game, USUAL_UNIT)}{better}."
        )
