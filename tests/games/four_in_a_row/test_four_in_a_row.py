"""The rules against plain Python, and the corpus's reader against games whose moves are known."""

import numpy as np
import pytest
from helpers import BOARDS_HEADER, as_lists, board_rows, legal
from mixed_lake import mixed_lake

from plylake import api
from plylake.games.four_in_a_row.rules import FOUR_IN_A_ROW as GAME
from plylake.judges.finding import shipped_judge
from plylake.rules.facts import rule_facts
from plylake.rules.playout import random_games
from plylake.rules.replay import Steps, replay

LINES = [
    {9 * (row + step * down) + column + step * across for step in range(4)}
    for row in range(4)
    for column in range(9)
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
    if row + 3 * down < 4 and 0 <= column + 3 * across < 9
]


def threats(own, other):
    return {cell for line in LINES if len(rest := line - own) == 1 for cell in rest - other}


def ingest(lake, rows):
    path = lake.write("moves.csv", "\n".join([BOARDS_HEADER, *rows]))
    return api.ingest("four_in_a_row", path, keep_names=True, home=lake.home)


def test_random_games_agree_with_plain_python_move_by_move():
    assert len(LINES) == 45
    played = replay(GAME, random_games(GAME, 150))
    facts, step = rule_facts(GAME, played.states, played.steps.actions), 0
    for game, payoffs in zip(as_lists(played.steps), played.payoffs, strict=True):
        for ply, cell in enumerate(game):
            own, other = set(game[ply % 2 : ply : 2]), set(game[1 - ply % 2 : ply : 2])
            won = cell in threats(own, other)
            near = {c for c in range(36) if abs(c // 9 - cell // 9) < 2 > abs(c % 9 - cell % 9)}
            expected = {
                "had_win": bool(threats(own, other)),
                "took_win": won,
                "threats_faced": len(threats(other, own)),
                "blocked": cell in threats(other, own),
                "threats_made": 0
                if won
                else len(threats(own | {cell}, other) - threats(own, other)),
                "own_neighbours": len(near & own),
                "opponent_neighbours": len(near & other),
                "centre_distance": abs(cell % 9 - 4),
                "on_outer_row": cell // 9 in (0, 3),
            }
            assert {name: facts[name][step] for name in expected} == expected
            assert set(legal(GAME, played.states[step])) == set(range(36)) - own - other
            assert (won or ply == 35) == (ply == len(game) - 1)
            step += 1
        assert payoffs[ply % 2] == won


def test_cells_are_written_as_names_or_as_the_corpuss_numbers():
    assert GAME.parse("a1 E2i4") == GAME.parse("0, 13, 35") == [0, 13, 35]
    for text in ("j1", "a5", "36", "-1"):
        with pytest.raises(ValueError, match="expected a cell"):
            GAME.parse(text)


def test_the_judge_blocks_a_three_and_charges_for_leaving_it():
    games = [GAME.parse(f"a1 e2 b1 e3 c1 {last}") for last in ("d1", "i4")]
    played = replay(GAME, Steps.of_lists(games))
    verdicts = shipped_judge(GAME).verdicts(played.states[5::6], played.steps.actions[5::6])
    assert verdicts.best_action.tolist() == [3, 3]
    assert verdicts.loss[0] == 0 < 0.5 < verdicts.loss[1]
    assert verdicts.strong_likelihood[0] > 0.9 > 0.01 > verdicts.strong_likelihood[1]


def test_the_computers_moves_come_back_from_the_boards_in_any_order_of_rows(lake):
    games = as_lists(random_games(GAME, 20))
    rows = [row for n, game in enumerate(games) for row in board_rows("ann", n, game, n % 2)]
    np.random.default_rng(0).shuffle(rows)
    assert ingest(lake, [*rows, rows[0]]).stored == 20
    stored = lake.rows(
        """select list(action order by ply), list(is_agent order by ply) from moves
        join games using (game_id) group by source_game_id
        order by regexp_extract(source_game_id, '[0-9]+$')::int"""
    )
    for n, (game, (actions, by_computer)) in enumerate(zip(games, stored, strict=True)):
        # A last move by the computer is on no board.
        assert actions == game[: len(game) - (len(game) % 2 == n % 2)]
        assert by_computer == [ply % 2 != n % 2 for ply in range(len(actions))]


def test_ratings_results_times_and_practice_games(lake):
    game = GAME.parse("a1 e2 b1 e3 c1 i4 d1")
    lake.write("elo.csv", "participant,elo\nann,-91\n")
    lake.write("games.csv", "participant,game_nr,opponent_level,result\nann,0,14,opponent win\n")
    ingest(lake, [*board_rows("ann", "pre0", game, 0), *board_rows("ann", 0, game, 1, "-0.2")])
    assert lake.seats("name, rating, score") == [
        *(("ann", -91, 1), ("computer", None, 0)),
        *(("computer", None, 1), ("ann", -91, 0)),
    ]
    own = [row[1:] for row in lake.moves("name, move_no, think_ms") if row[0] == "ann"]
    assert own == [(None, 1500)] * 4 + [(1, None), (2, None), (3, None)]
    found = api.estimate("four_in_a_row", lake.folder / "moves.csv", games=1, home=lake.home)
    assert [(each.player, each.games, each.moves) for each in found if each.player == "ann"] == [
        ("ann", 1, 3)
    ]


def test_a_game_that_lacks_its_first_rows_is_set_up_and_one_with_a_gap_is_refused(lake):
    rows = [board_rows("ann", n, GAME.parse("a1 e2 b1 e3 c1 i4 d1"), 0) for n in range(3)]
    ingest(
        lake,
        [*rows[0][2:], *rows[1][::2], rows[2][0].replace("black", "red"), "bo,0,0,0,white,4,1"],
    )
    assert lake.rows("select setup[:15], n_moves, ending from games") == [
        ("XX-----------O-", 3, "finished")
    ]
    assert list(lake.reasons().values()) == [
        "two boards differ by other than a move each: is a row missing?",
        '`colour` is "red", not black or white',
        "black moves first, so it is not white's turn",
    ]


def test_another_table_is_refused_by_what_it_lacks(lake):
    with pytest.raises(api.PlylakeError, match="lacks black, white, colour"):
        api.ingest("four_in_a_row", lake.write("x.csv", "participant,game,move\na,1,2\n"))


def test_people_are_observed_over_whole_games_without_the_one_for_practice(tmp_path_factory):
    lake = mixed_lake(tmp_path_factory.getbasetemp())
    lengths = [(len(game) + 1) // 2 for game in lake.boards[1:]]
    query = """
        select n_whole_games, list(n_moves order by first_career_move_no) from int_observations
        where game = 'four_in_a_row' and n_whole_games is not null group by 1 order by 1
    """
    assert api.sql(query, home=lake.home).rows() == [
        (games, [sum(lengths[at : at + games]) for at in range(5 - games)]) for games in (1, 2, 3)
    ]
