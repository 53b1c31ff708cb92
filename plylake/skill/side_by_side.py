"""Answering several requests for estimates with one pass, each as `assess_games` would."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress, groupby
from typing import Any

import numpy as np
from pydantic_core import to_json

from plylake.judges.facts import columns_of
from plylake.judges.finding import STATED, find_judge, name_of
from plylake.judges.protocol import Cases, Judge
from plylake.rules.registry import get_game
from plylake.skill import reasons, repeats
from plylake.skill.assessment import Assessment, assess_games, assessment_of, called
from plylake.skill.estimator import bounded, for_few_moves, serving_model, warn_of_oddities
from plylake.skill.model import SkillModel
from plylake.skill.placement import USUAL_RATE, check_flag, with_reasons
from plylake.skill.policy.traits import Replayed
from plylake.skill.regression import Observed
from plylake.skill.requested import Career, Question, RequestedMoves
from plylake.skill.running.scale import Scale
from plylake.support import notices
from plylake.warehouse.features import OBSERVATIONS, STEPS
from plylake.warehouse.memory import CHOSEN_AT, by_plan
from plylake.warehouse.rules import checks_new_games
from plylake.warehouse.workspace import Workspace

Answer = tuple[list[Assessment], list[str]]  # with the warnings
Columns = Mapping[str, Sequence[Any]]

USUAL_OPTIONS: dict[str, Any] = {
    **dict.fromkeys(("judge", "first_moves", "first_games")),
    **dict.fromkeys(("zero_shot", "results"), False),
    "smurf_rate": USUAL_RATE,
}


def _reads_only_moves(model: SkillModel) -> bool:
    """Where a source's own figures are read, the games decide the model and the warnings."""
    text = " ".join(model.sql.needed().values()).lower()
    return not (
        name_of(model.about.judge) in (None, STATED)
        or model.book
        or any(f'"{table}"' in text or f"lake.{table}" in text for table in ("games", "seats"))
    )


def _as_json(columns: Columns, **same: object) -> str:
    rows = [dict(zip(columns, x, strict=True), **same) for x in zip(*columns.values(), strict=True)]
    return to_json(rows, inf_nan_mode="null").decode()


def _listed(columns: Mapping[str, np.ndarray]) -> dict[str, list[Any]]:
    return {name: values.tolist() for name, values in columns.items()}


class _Reading:
    """The facts of some careers' moves, and which of those moves count."""

    def __init__(self, judge: Judge, moves: RequestedMoves, careers: Sequence[Career]) -> None:
        self._judge, self._moves, self._careers = judge, moves, careers
        rows = np.array([row for career in careers for row in career.rows])
        self._wanted = wanted = np.bincount(rows, minlength=len(moves.actions)) > 0
        cases = Cases(moves.positions, moves.actions, moves.plies == 0, wanted, {})
        facts = {"game_id": moves.game_ids[wanted], "ply": moves.plies[wanted]}
        facts |= columns_of(judge, cases)
        self._facts = _listed(facts)
        if "best_action" in facts:
            self._facts["best_move"] = list(map(moves.rules.notation, self._facts["best_action"]))
        places = wanted.cumsum()[rows] - 1
        judged = {name: facts[name][places] for name in repeats.COLUMNS if name in facts}
        judged["player_id"] = np.array([x.player_id for x in careers for _ in x.rows])
        judged["action"] = moves.actions[rows]
        counts, at = iter(repeats.counted(moves.rules.name, judged).tolist()), iter(places.tolist())
        # [career] For each move that counts: its row, its game's number and its facts' place.
        self.counted = [
            list(compress(zip(x.rows, x.game_nos, at, strict=False), counts)) for x in careers
        ]

    def _policy_facts(self, model: SkillModel) -> dict[str, list[Any]]:
        if model.policy is None:
            return {}
        moves, move_nos = self._moves, np.array(self._moves.move_nos, float)
        rows, facts = model.policy.facts_among(
            Replayed(moves.positions, moves.plies, moves.actions, move_nos, self._wanted)
        )
        keys = {"game_id": moves.game_ids[rows], "ply": moves.plies[rows]}
        return _listed(keys | facts) if len(rows) else {}

    def _steps(self, same: Mapping[str, str]) -> str:
        moves, rows = self._moves.table, [move[0] for own in self.counted for move in own]
        names = ("player_id", "game_id", "seat", "ply", "move_no", "is_agent")
        steps = {name: [moves[name][row] for row in rows] for name in names}
        numbers = [number + 1 for own in self.counted for number in range(len(own))]
        return _as_json(steps | {"career_move_no": numbers}, **same)

    def _observations(self, same: Mapping[str, str]) -> str:
        moves, names = self._moves.table, ("player_id", "game_id", "seat")
        firsts = {name: [moves[name][each.rows[0]] for each in self._careers] for name in names}
        own = {"observation_id": range(len(self.counted)), "n_moves": list(map(len, self.counted))}
        return _as_json({**firsts, **own}, **same, first_career_move_no=1)

    def observed(self, model: SkillModel) -> Observed | None:
        """None if the model's SQL has no plan."""
        game, judge = model.about.game, self._judge.version
        same = {"game": game, "source": "memory", "unit": "move", "judge": judge}
        lake = {
            "moves": partial(_as_json, self._moves.table),
            "facts": partial(_as_json, self._facts, judge=judge),
            "judges": partial(_as_json, {"judge": [judge]}, chosen_at=CHOSEN_AT),
            OBSERVATIONS: partial(self._observations, same),
            STEPS: partial(self._steps, same),
        }
        if model.policy and (read := self._policy_facts(model)):
            lake["policy_facts"] = partial(_as_json, read, policy=(policy := model.policy.version))
            lake["policies"] = partial(_as_json, {"policy": [policy]}, chosen_at=CHOSEN_AT)
        game_ids, plies = self._facts["game_id"], self._facts["ply"]
        moves = [[(game_ids[at], plies[at]) for *_, at in own] for own in self.counted]
        if (found := by_plan(model.sql, game, lake, moves)) is None:
            return None
        lacks = np.array([[each is None for each in row] for row in found])
        n_moves = np.array(list(map(len, moves)))
        return Observed(list(model.sql.columns), np.array(found, np.float32), lacks, n_moves)

    def told(self) -> Iterator[list[dict[str, Any]]]:
        """[career] What the reasons say of each move that counts."""
        facts = {name: self._facts[name] for name in reasons.OF_MOVES if name in self._facts}
        for own in self.counted:
            yield [
                {name: x for name, values in facts.items() if (x := values[at]) == x}  # but NaN
                | {
                    "game_no": game_no,
                    "move_no": self._moves.move_nos[row],
                    "notation": self._moves.notations[row],
                }
                for row, game_no, at in own
            ]


def _at_once(
    workspace: Workspace, game: str, questions: Sequence[Question], options: dict[str, Any]
) -> dict[int, Answer]:
    """Those that it can answer, by their places."""
    with notices.collected() as of_all:
        model = serving_model(workspace, game, options["judge"], zero_shot=options["zero_shot"])
    model = model if options["judge"] else for_few_moves(model)
    if options["results"] or not model.kept(_reads_only_moves, partial(_reads_only_moves, model)):
        return {}
    judge = find_judge(workspace, rules := get_game(game), str(model.about.judge))
    if judge.telemetry or judge.conditions or not checks_new_games(workspace, game):
        return {}
    moves, smurf_rate = RequestedMoves(rules, questions), options["smurf_rate"]
    careers = list(moves.careers(*bounded((options["first_moves"], options["first_games"]))))
    if not careers or not (observed := (read := _Reading(judge, moves, careers)).observed(model)):
        return {}
    found = model.estimates(observed)
    rows = [
        {name: values[place] for name, values in found.items()}
        | {"name": career.name, "games": career.game_nos[-1], "moves": len(career.rows)}
        for place, career in enumerate(careers)
    ]
    rows, scale, answers = with_reasons(model, observed, rows, read.told()), Scale.of(model), {}
    for place, own in groupby(range(len(careers)), lambda each: careers[each].question):
        part = slice((places := list(own))[0], places[-1] + 1)
        names, where = [each.name for each in careers[part]], called(questions[place].player)
        with notices.collected() as warnings:
            warn_of_oddities(model, observed.only(part), names, found["outside"][part], where)
            check_flag(model, smurf_rate, observed.n_moves[part])
        told = (assessment_of(row, scale, model.version, smurf_rate) for row in rows[part])
        answers[place] = [Assessment(**each) for each in told], [*of_all, *warnings]
    return answers


def answers_to(
    workspace: Workspace, game: str, options: dict[str, Any], questions: Sequence[Question]
) -> list[Answer | Exception]:
    """`options` are the rest of `assess_games`'s."""

    def alone(question: Question) -> Answer | Exception:
        try:
            with notices.collected() as warnings:
                games, player = question
                return assess_games(workspace, game, games, player=player, **options), warnings
        except Exception as error:
            return error

    found = {}
    with suppress(Exception):  # it may be one of them, and the others must not fail with it
        found = _at_once(workspace, game, questions, options)
    return [found.get(place) or alone(each) for place, each in enumerate(questions)]
