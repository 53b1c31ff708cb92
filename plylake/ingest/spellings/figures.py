"""Numbers with a sign or a unit that is written round them."""

import polars as pl


def plain(text: pl.Expr) -> pl.Expr:
    """61.5% is 61.5, and an accountant's (300) or 300- is -300. The decimal mark stays."""
    halves = text.str.replace(r"^([0-9]*)½$", "${1}5e-1")  # so that it needs no mark
    bare = halves.str.normalize("NFKC").str.replace(r"([0-9])\s*(?:%|pts?|points?)$", "$1")
    return bare.str.replace(r"^(?:\(([0-9][^()]*)\)|([0-9][^-]*)-)$", "-$1$2")
