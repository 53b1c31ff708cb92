"""Ratings as people write them."""

import polars as pl

# Marks of a provisional, estimated or federation's rating: 1500?, (1500), ~1500, 1500P12, 1500/12.
_MARKED = (
    r"^[(\[~≈*]?\s*([-\u2212]?[0-9](?:[0-9.,'\u2019 \u00a0\u202f]*[0-9])?)\s*"
    r"(?:[?*]|(?i:p|prov\.?)[0-9]*|[A-Za-z]|/[0-9]{1,2}|\([^()0-9]*\)|\((?i:p)[0-9]+\))?[)\]]?$"
)
_NONE = r"(?i)^(?:[-\u2010-\u2015?*\s]*|unr\.?|unrated|not rated|no rating|n/?r|u|ur|nc|new)$"

PLACEHOLDERS = (0.0, -1.0)
FLOOR = 100  # the lowest that a federation or a site gives on a scale like Elo's


def figure(text: pl.Expr) -> pl.Expr:
    """The number's text without its marks, or null for a word for none. Other text stays."""
    # 1k and 1d are Go's ranks, at the opposite ends of a scale.
    marked = text.str.contains(_MARKED) & ~text.str.contains(r"^[0-9]{1,2}\s*[A-Za-z]$")
    bare = pl.when(marked).then(text.str.extract(_MARKED)).otherwise(text)
    return pl.when(~text.str.contains(_NONE)).then(bare)


def has_placeholders(ratings: pl.Series) -> bool | None:
    """Whether 0 and -1 stand for no rating here, or None if there is nothing else to go by.

    They do where the others lie far off, as on Elo's scale. They do not among ranks that count
    from 0, or on a scale that goes below 0.
    """
    others = ratings.filter(~ratings.is_in(PLACEHOLDERS))
    if others.is_empty():
        return None
    return not (others < 0).any() and 20 * (others < FLOOR).sum() <= len(others)


def without_placeholders(ratings: pl.Series) -> pl.Series:
    return ratings.set(ratings.is_in(PLACEHOLDERS).fill_null(False), None)
