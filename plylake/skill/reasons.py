"""What lies behind an estimate, in words."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np

from plylake.rules.registry import spec_of
from plylake.skill.marts import ACCURACY
from plylake.skill.model import SkillModel
from plylake.skill.regression import Observed
from plylake.skill.scales import moments_of
from plylake.skill.wording import INDEX, PERCENT, Label, label_of, number

FEATURES_TOLD, MOVES_TOLD = 4, 3
SMALLEST_EFFECT = 0.005  # of the ratings' spread

OF_MOVES = ("loss", "n_legal", "best_move", "game_no", "move_no", "notation")

# The trees share the effect of accuracy among its features as they happen to. The first of these
# that agrees with their joint effect speaks for them. Each has its direction.
_SIGNS_OF_ACCURACY = {"mean_loss": -1, "mean_is_mistake": -1, "mean_is_best": 1}


def _comparison(name: str, label: Label, value: float, typical: float) -> str:
    if label.unit == INDEX:
        return f"Their {label.words} is {'higher' if value > typical else 'lower'} than is"
    usual = label.figure(typical) + PERCENT * (label.unit == PERCENT)
    if name == "mean_loss":
        return f"They lose {label.amount(value)} a move, where {usual} is"
    subject = label.words + "," * ("," in label.words)
    return f"Their {subject} is {label.amount(value)}, where {usual} is"


class _Themes(NamedTuple):
    """Of one horizon. A theme is features that change together."""

    speakers: list[dict[str, int]]  # [theme] those that may speak for it, with their directions
    members: np.ndarray  # [1 + theme, 1, feature] whether it belongs; the first row has none
    medians: np.ndarray  # [feature]
    typical: Mapping[str, float]
    labels: dict[str, Label]
    smallest: float  # effect


def _themes(model: SkillModel, names: list[str], n_moves: int) -> _Themes:
    typical, signs = model.typical(n_moves), np.sign(model.swings(names, n_moves)).tolist()
    known = {name: sign for name, sign in zip(names, signs, strict=True) if name in typical}
    accuracy = [name for name in known if name in ACCURACY and model.about.judge]
    if not (speakers := {name: x for name, x in _SIGNS_OF_ACCURACY.items() if name in accuracy}):
        accuracy = []
    alone = {name: sign for name, sign in known.items() if name not in accuracy}
    groups = [[], accuracy, *([name] for name in alone)]
    return _Themes(
        [speakers, *({name: sign} for name, sign in alone.items())],
        np.array([[[name in group for name in names]] for group in groups]),
        np.array([typical.get(name, np.nan) for name in names], np.float32),
        typical,
        {name: label_of(model.about.game, name) for name in known},
        max(SMALLEST_EFFECT * moments_of(model.cuts)[1], 10.0 ** (1 - model.about.decimals)),
    )


def _of_one_horizon(model: SkillModel, observed: Observed) -> Iterator[list[str]]:
    names, n_moves = observed.names, observed.n_moves[0]
    key = _Themes, model.regressor.horizon_for(n_moves).n_moves, model.fit_for(n_moves).n_moves
    themes = model.kept((*key, *names), lambda: _themes(model, names, n_moves))
    probes = np.where(themes.members, themes.medians, model.filled(observed))
    ratings = model.ratings(probes.reshape(-1, len(names)), n_moves).reshape(len(probes), -1)
    whose = "" if model.has_seen_people or model.has_learnt_from_people else " of the agents"

    def sentences(features: dict[str, float], theme: int, effect: float) -> Iterator[str]:
        for name, sign in themes.speakers[theme].items():
            if name not in features or not abs(effect) > themes.smallest:
                continue
            value, typical, label = features[name], themes.typical[name], themes.labels[name]
            if sign * (float(label.figure(value)) - float(label.figure(typical))) * effect > 0:
                size = number(abs(round(effect) if abs(effect) >= 10 else effect))
                change = "adds {} to" if effect > 0 else "takes {} off"
                yield (
                    f"{_comparison(name, label, value, typical)} typical{whose}: that "
                    f"{change.format(size)} the rating."
                )
                return

    for row, effects in enumerate((ratings[0] - ratings[1:]).T):
        pairs = zip(names, observed.values[row].tolist(), strict=True)
        features = dict(compress(pairs, (~observed.lacks[row]).tolist()))
        order = np.argsort(-np.abs(effects), kind="stable").tolist()
        told = (x for theme in order for x in sentences(features, theme, float(effects[theme])))
        yield list(islice(told, FEATURES_TOLD))


def of_features(model: SkillModel, observed: Observed) -> list[list[str]]:
    """For each: the features that moved the rating most, against having the typical value.

    An effect that goes against its feature's usual direction is the trees' noise, and is not told.
    """
    told: dict[int, list[str]] = {}
    for rows in model.alike(observed):
        told.update(zip(rows.tolist(), _of_one_horizon(model, observed.only(rows)), strict=True))
    return [told[place] for place in range(len(observed.n_moves))]


def of_moves(game: str, moves: Sequence[Mapping[str, Any]], n_moves: int) -> Iterator[str]:
    """From what is `OF_MOVES` that count: how many were best, and the costliest."""
    if repeats := n_moves - len(moves):
        yield f"{repeats} of their {n_moves} moves repeat earlier ones, and do not count again."
    choices = [each for each in moves if each.get("loss") is not None and each["n_legal"] > 1]
    worst = sorted((each for each in choices if each["loss"] > 0), key=lambda each: -each["loss"])
    if choices:
        yield f"{len(choices) - len(worst)} of their {len(choices)} choices lost nothing."
    for move in worst[:MOVES_TOLD]:
        better = f"; the judge prefers {move['best_move']}" if move.get("best_move") else ""
        yield (
            f"Game {move['game_no']}, move {move['move_no']}: {move['notation']} lost "
            f"{number(move['loss'])} {spec_of(game).loss_unit}{better}."
        )


def of_results(games: int, scored: float, expected: float) -> str:
    return (
        f"Scoring {round(scored, 2):g} out of {games}, where {round(expected, 2):g} was expected, "
        "is part of the rating."
    )
