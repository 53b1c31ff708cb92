"""What lies behind an estimate, in words."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from plylake.rules.registry import spec_of
from plylake.skill.marts import ACCURACY
from plylake.skill.model import SkillModel
from plylake.skill.regression import features_of
from plylake.skill.scales import moments_of

FEATURES_TOLD, MOVES_TOLD = 4, 3
SMALLEST_EFFECT = 0.005  # of the ratings' spread

# Features that change together, and those that may speak for them, with their directions.
Theme = tuple[list[str], dict[str, int]]

# The trees share the effect of accuracy among its features as they happen to. The first of these
# that agrees with their joint effect speaks for them. Each has its direction.
_SIGNS_OF_ACCURACY = {"mean_loss": -1, "mean_is_mistake": -1, "mean_is_best": 1}
_WORDS = {
    "mean_is_mistake": "the share of their moves that are mistakes",
    "mean_is_best": "the share of their moves that are the best",
    "opening_popularity": "the popularity of their opening moves",
    "opening_company": "the strength of the people who open as they do",
    "mean_policy_log_ratio": "the likeness of their moves to strong people's",
    "mean_policy_early_log_ratio": "the likeness of their opening to strong people's",
    "mean_policy_log_likelihood": "the log likelihood of their moves among people's",
    "mean_policy_information": "the scope for skill in their positions",
    "mean_log_think_time": "their time to think, in ln(1 + seconds),",
}


def _number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:z.3g}"


def _comparison(name: str, value: float, unit: str) -> str:
    if name == "mean_loss":
        return f"They lose {_number(value)} {unit} a move"
    plain = name.removeprefix("mean_").replace("_", " ")
    verb = "averages" if name.startswith("mean_") and name not in _WORDS else "is"
    sentence = f"{_WORDS.get(name, f'“{plain}”')} {verb} {_number(value)}"
    return sentence[0].upper() + sentence[1:]


def _themes(model: SkillModel, names: list[str], n_moves: int) -> list[Theme]:
    typical, signs = model.typical(n_moves), np.sign(model.swings(names, n_moves))
    known = {name: sign for name, sign in zip(names, signs, strict=True) if name in typical}
    accuracy = [name for name in known if name in ACCURACY and model.about.judge]
    if not (speakers := {name: x for name, x in _SIGNS_OF_ACCURACY.items() if name in accuracy}):
        accuracy = []
    alone = [([name], {name: sign}) for name, sign in known.items() if name not in accuracy]
    return [(accuracy, speakers), *alone]


def _of_one_horizon(model: SkillModel, rows: pl.DataFrame) -> Iterator[list[str]]:
    names, n_moves = rows["features"].struct.fields, rows["n_moves"][0]
    themes, typical = _themes(model, names, n_moves), model.typical(n_moves)
    values = features_of(model.completed(rows)).to_numpy()
    probes = np.tile(values, (1 + len(themes), 1, 1))
    for probe, (members, _) in zip(probes[1:], themes, strict=True):
        probe[:, [names.index(name) for name in members]] = [typical[name] for name in members]
    own, *otherwise = model.ratings(probes.reshape(-1, len(names)), n_moves).reshape(-1, len(rows))
    unit = spec_of(model.about.game).loss_unit
    whose = "" if model.has_seen_people or model.has_learnt_from_people else " of the agents"
    smallest = SMALLEST_EFFECT * moments_of(model.cuts)[1]

    def sentences(features: dict[str, float | None], theme: int, effect: float) -> Iterator[str]:
        for name, sign in themes[theme][1].items():
            if (value := features[name]) is None:
                continue
            lead = float(_number(value)) - float(_number(typical[name]))
            if sign * lead * effect > 0 and abs(effect) > smallest:
                yield (
                    f"{_comparison(name, value, unit)}, where {_number(typical[name])} is typical"
                    f"{whose}: that {'adds' if effect > 0 else 'takes off'} {_number(abs(effect))}."
                )
                return

    for features, effects in zip(rows["features"], (own - np.array(otherwise)).T, strict=True):
        order = np.argsort(-np.abs(effects), kind="stable")
        yield [x for theme in order for x in sentences(features, theme, effects[theme])]


def of_features(model: SkillModel, observations: pl.DataFrame) -> list[list[str]]:
    """For each: the features that moved the rating most, against having the typical value.

    An effect that goes against its feature's usual direction is the trees' noise, and is not told.
    """
    told: dict[int, list[str]] = {}
    for rows in model.alike(observations):
        told.update(zip(rows["place"], _of_one_horizon(model, rows), strict=True))
    return [told[place][:FEATURES_TOLD] for place in range(len(observations))]


def of_moves(game: str, moves: pl.DataFrame, n_moves: int) -> Iterator[str]:
    """From the moves that count, with `game_no`: how many were best, and the costliest."""
    if repeats := n_moves - len(moves):
        yield f"{repeats} of their {n_moves} moves repeat earlier ones, and do not count again."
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
            f"{_number(move['loss'])} {spec_of(game).loss_unit}{better}."
        )


def of_results(games: int, scored: float, expected: float) -> str:
    return (
        f"Scoring {round(scored, 2):g} out of {games}, where {round(expected, 2):g} was expected, "
        "is part of the rating."
    )
