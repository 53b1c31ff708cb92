import polars as pl

from plylake.warehouse import keys
from plylake.warehouse.keys import keyed_games

GAMES = pl.DataFrame({"game_id": [7, 3], "n_moves": [2, 2]})
MOVES = pl.DataFrame({"game_id": [7, 7, 3, 3], "ply": [0, 1, 0, 1], "notation": list("abab")})


def figures(moves):
    return keyed_games({"games": GAMES, "moves": moves})["figure"].to_list()


def test_a_games_figure_does_not_depend_on_how_its_rows_are_held():
    first, second = figures(MOVES)
    assert first == second
    assert figures(MOVES[[3, 0, 2, 1]]) == [first, second]
    assert figures(MOVES.cast({"notation": pl.Enum(["b", "a"]), "ply": pl.Int32})) == [
        first,
        second,
    ]


def test_moves_in_another_order_change_only_their_own_games_figure():
    first, second = figures(MOVES)
    changed, same = figures(MOVES.with_columns(notation=pl.Series(list("baab"))))
    assert changed != first
    assert same == second


def test_a_game_has_the_same_figure_wherever_a_slice_ends(monkeypatch):
    whole = figures(MOVES)
    for size in (1, 2, 3):
        monkeypatch.setattr(keys, "ROWS_AT_ONCE", size)
        assert figures(MOVES) == whole


def test_numbers_count_by_their_values():
    def figure(payoff, score):
        seats = pl.DataFrame({"game_id": 7, "payoff": [payoff], "score": [score]})
        return keyed_games({"games": GAMES, "seats": seats})["figure"][0]

    assert figure(0.0, 1.0) == figure(-0.0, 1.0) == figure(0, 1)
    numbers = (1.0, -1.0, 0.0, 0.5, None)
    assert len({figure(x, y) for x in numbers for y in numbers}) == len(numbers) ** 2
