import polars as pl
import pytest

from plylake.ingest.readers.pgn.tokens import tokens_in


@pytest.mark.parametrize(
    "word", [lambda n: "e4", lambda n: f"{{a remark that is never made again: {n}}}"]
)
def test_more_tokens_or_more_new_text_than_is_usual_still_find_room(word):
    games = [[word(20 * game + n) for n in range(20)] for game in range(200)]
    tokens = tokens_in(pl.Series(map(" ".join, games)))
    assert tokens.firsts.tolist() == list(range(0, 4001, 20))
    assert tokens.texts[tokens.numbers].to_list() == [each for game in games for each in game]
