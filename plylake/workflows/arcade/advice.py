"""What a search makes of a position that somebody has set up."""

from dataclasses import replace

import numpy as np
from pydantic import ValidationError

from plylake.games import BELOTE, CHESS, get_game
from plylake.games.belote.auction import leads_of
from plylake.games.belote.cards import SUITS
from plylake.games.belote.state import PLAYING
from plylake.games.chess.fen import write_fen
from plylake.games.interface import CHANCE, OVER, Game
from plylake.games.kernel_engine import engine_of
from plylake.games.pictures import PICTURED, Picture, picture_of, position_in
from plylake.models.reasons import UNITS, USUAL_UNIT
from plylake.search.belote.double_dummy import first_leads, for_seats, outcomes
from plylake.search.judge import Judge
from plylake.search.uci import borrowed, find_program
from plylake.search.uci_judge import action_of, clipped
from plylake.search.verdicts import ValuingJudge
from plylake.support.errors import NotFound, PlylakeError
from plylake.workflows.arcade.frames import Json, frame_of, move_of
from plylake.workflows.assets import shipped_judge

# Each takes a second or two at most.
DEPTHS = {"othello": 7, "connect_four": 10, "four_in_a_row": 5, "chess": 14}
LINES_OF_AN_ENGINE = 5


def _pictured(game: str) -> Game:
    if game not in PICTURED:
        raise NotFound(f"{game!r} has no board. Choose from: {', '.join(PICTURED)}.")
    return get_game(game)


def _call_values(states: np.ndarray) -> dict[int, Json]:
    engine = engine_of(BELOTE)
    calls = engine.options(states).actions
    after = engine.play(states.repeat(len(calls)), calls)
    solved = outcomes(first_leads(states["dealt"].repeat(SUITS, 0), np.arange(SUITS)))
    leads = leads_of(after, for_seats(solved[after["trump"]], after["taker"]), states["actor"])
    return {int(calls[n]): {"value": leads[n] + 0} for n in np.argsort(-leads, kind="stable")}


def _values(game: Game, states: np.ndarray) -> tuple[dict[int, Json], str]:
    """What each move is worth to the mover, the best first, and how that was found."""
    depth = DEPTHS.get(game.name, 0)
    if game is CHESS:
        with borrowed(find_program(), "advice") as engine:
            lines = engine.search(write_fen(states[0]), depth, {"MultiPV": LINES_OF_AN_ENGINE})
            values = {
                action_of(game, states[0], each.move): {"value": clipped(each), "mate": each.mate}
                for each in lines
            }
            return values, f"{engine.name} at depth {depth}"
    if game is BELOTE and states["phase"][0] != PLAYING:
        return _call_values(states), "the solver, if everybody then passes"
    judge = shipped_judge(game)
    assert isinstance(judge, ValuingJudge)
    method = "the equilibrium" if game.has_secrets else "the network, looking a roll ahead"
    if isinstance(judge, Judge):
        judge, method = replace(judge, depth=depth), f"alpha-beta to depth {depth}"
    valued = judge.value(states)
    order = np.argsort(-valued.values, kind="stable")
    ranked = zip(valued.options.actions[order].tolist(), valued.values[order].tolist(), strict=True)
    values = {action: {"value": round(value, 3)} for action, value in ranked}
    return values, "a search to the end" if valued.is_exact[0] else method


def _position(game: Game, board: Picture) -> np.ndarray:
    try:
        return position_in(game, board)
    except ValidationError as error:
        first = error.errors()[0]
        raise PlylakeError(
            f"The position is refused: `{first['loc'][0]}`: {first['msg']}."
        ) from error
    except ValueError as error:
        raise PlylakeError(f"The position is refused: {error}.") from error


def usual_board(game: str) -> Json:
    """To set a position up from. What chance gives is always the same."""
    rules = _pictured(game)
    states, engine = rules.start(), engine_of(rules)
    for step in range(rules.max_steps):
        if states["actor"][0] != CHANCE:
            break
        possible = engine.options(states).actions
        states = engine.play(states, possible[[step * step % len(possible)]])
    # Leduc's judge looks only at the mover's card.
    return frame_of(rules, states, range(rules.seats) if rules is BELOTE else [0], None)


def advise(game: str, board: Picture) -> Json:
    """The mover's moves with their values, the best first."""
    rules = _pictured(game)
    if (states := _position(rules, board))["actor"][0] == OVER:
        raise PlylakeError("The game is over in this position.")
    values, method = _values(rules, states)
    legal = engine_of(rules).options(states).actions
    moves = [move_of(rules, states, action) | x for action, x in values.items() if action in legal]
    found = {"moves": moves, "method": method, "unit": UNITS.get(game, USUAL_UNIT)}
    # Its board is set up as text, which only the rules can turn into a picture.
    return (
        found | {"board": picture_of(rules, states[0], range(rules.seats))}
        if rules is BELOTE
        else found
    )
