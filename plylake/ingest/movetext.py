"""A whole game's moves as one text, which may close with the result."""

from functools import cache

import polars as pl

from plylake.ingest.spellings import results
from plylake.rules.interface import Game

_TALLY = r"[0-9]{1,2}\s*[-:\u2010-\u2015\u2212]\s*[0-9]{1,2}"
_LABEL = r"(?:(?:final\s+)?(?:score|result)[\s:]*)?"
_WINNER = r"(?:black|white)\s+(?:wins|won)|draw|[bw]\+[0-9]+"
_GAP = r"[-\s,;:=()\[\]\u2010-\u2015]"
_CASTLING = r"0\W0"


@cache
def closing_pattern(game: Game) -> str:
    """In Rust's and Python's syntax."""
    # Where only the winner counts, 5-3 may well be two moves.
    score = f"{_TALLY}|{results.PATTERN}" if game.most_payoff > 1 else results.PATTERN
    either = rf"(?:{_WINNER})(?:{_GAP}+(?:{score}))?|(?:{score})(?:{_GAP}+(?:{_WINNER}))?|\*"
    return rf"(?i)(?:^|[\s,;(\[]){_GAP}*{_LABEL}({either})[\s,;.)\]]*$"


def _is_a_move(game: Game, word: str) -> bool:
    try:
        return bool(game.parse(word))
    except ValueError:
        return False


def closing_result(game: Game, texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The texts without their results, and each result as `winning_seat` takes it, or null."""
    # With dice or cards, figures at the end are a part of the play.
    if game.has_luck or not texts.str.contains(closing := closing_pattern(game)).any():
        return texts, texts.clear(len(texts))
    said = texts.str.extract(closing)
    said = said.set(said.str.contains(rf"^(?:{_CASTLING}|1\W1)$").fill_null(False), None)
    if game.holds_gil:  # in plain rules, 0-1 or * may be a move
        said = said.replace([x for x in said.drop_nulls().unique() if _is_a_move(game, x)], None)
    moves = texts.zip_with(said.is_null(), texts.str.replace(closing, ""))
    # Beside the winner's name, the larger figure comes first whoever won.
    winner = said.str.extract(f"(?i)({_WINNER})")
    return moves, said.zip_with(winner.is_null(), winner)
