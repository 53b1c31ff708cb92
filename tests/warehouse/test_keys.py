import polars as pl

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
