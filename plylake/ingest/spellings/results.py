"""Results as people write them. The *first* side is the one on the left, as White is in 1-0."""

import polars as pl

_DASH = "[-\u2010-\u2015\u2212]"
_BETWEEN = rf"\s*(?:{_DASH}{{1,2}}|[:_])\s*"
_HALF = "½|1/2|1\u20442|0?[.,]5"
_POINT = rf"(?:{_HALF}|[01](?:[.,]0)?)"

# In Rust's and Python's syntax, with no anchors or groups. Among chess moves 0-0 is also castling.
PATTERN = rf"(?:{_POINT}[FfKU]?{_BETWEEN}{_POINT}[FfKU]?|1/2|½)"
# A plus for the side that came. Among moves, +- and -/+ are also an annotator's verdicts.
FORFEIT_PATTERN = rf"(?:\+(?:{_BETWEEN}|/)?{_DASH}|{_DASH}(?:{_BETWEEN}|/)?\+)"

_COUNT = rf"[0-9]*½|{_HALF}|[0-9]+(?:[.,][0-9]+)?"
# As in `1-0 ff` and `0-1 (time)`. A spreadsheet adds seconds to 1:0, which it takes for a time.
_REMARK = r"(?::00)?(?:\s*(?:[\pL*][\pL\s./]*|\([^()]*\)))?"
_PAIR = rf"^({_COUNT})[fku]?{_BETWEEN}({_COUNT}){_REMARK}$"

_WINS = ("win", "wins", "won", "w", "winner", "victory", "+")
_LOSSES = ("loss", "lost", "lose", "loses", "l", "loser", "defeat")
_DRAWS = (
    *("draw", "drawn", "drew", "d", "tie", "tied", "stalemate", "remis", "tablas", "nulle"),
    *("patta", "remise", "ничья", "=", "½", "1/2", "0.5", "0,5", ".5"),
)
_UNDECIDED = (
    *("na", "n/a", "none", "null", "unknown", "tbd", "pending", "unfinished", "ongoing"),
    *("in progress", "adjourned", "aborted", "abandoned", "void", "no result"),
)
# Why a result need not be the board's.
_OFF_THE_BOARD = (
    r"(?i)time|flag|clock|forfeit|default|walkover|resign|abandon|adjudicat|arbiter|infraction"
    r"|cheat|disqualif|penalt|disconnect|\b(?:ff|w/?o|dq)\b|[01]f\b"
)
_PLACE = r"^(?:[#=t]-? ?)?([0-9]+) ?(?:st|nd|rd|th|er|e|[.=º°ªt])?(?: place|-[0-9]+\.?)?$"
_UNPLACED = ("dnf", "dq", "dsq", "dns", "ret", "retired", "disqualified", "wd")
LAST = 1e9  # the place of somebody who did not finish
_AS_PAIRS = {
    **dict.fromkeys((*_DRAWS, "=-=", "=:=", "=/=", "½/½"), "½-½"),
    **dict.fromkeys(("1/0", "1-o", "jan-00"), "1-0"),  # a spreadsheet takes 1-0 for a month
    **dict.fromkeys(("0/1", "o-1"), "0-1"),
}


def _plain(text: pl.Expr) -> pl.Expr:
    """Without the quotes that keep a spreadsheet from making a date of it, or brackets round it."""
    bare = text.str.strip_chars().str.replace(r"""^(?:="(.*)"|'(.*)|\((.*)\))$""", "$1$2$3")
    return bare.str.to_lowercase().str.strip_suffix(".")


def _count(text: pl.Expr) -> pl.Expr:
    decimal = text.str.replace_many(["½", "1/2", "1\u20442", ","], [".5", ".5", ".5", "."])
    return decimal.cast(pl.Float64, strict=False)


def points(text: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """What each side got, in the text's own unit: 33 and 31 for 33-31. Null for no result."""
    plain = _plain(text).replace(_AS_PAIRS)
    forfeit = plain.str.contains(f"^{FORFEIT_PATTERN}{_REMARK}$")
    awarded = pl.when(plain.str.starts_with("+")).then(pl.lit("1-0")).otherwise(pl.lit("0-1"))
    pair = pl.when(forfeit).then(awarded).otherwise(plain)
    return _count(pair.str.extract(_PAIR, 1)), _count(pair.str.extract(_PAIR, 2))


def is_tally(first: pl.Expr, second: pl.Expr) -> pl.Expr:
    """Whether points count something, such as discs or goals, and are not shares of one point."""
    return first + second > 1


def scores(text: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Each side's score from 0 to 1, or null. An arbiter's need not add up to 1, as in 1/2-0."""
    first, second = points(text)
    tally, share = is_tally(first, second), ((first - second).sign() + 1) / 2
    return (
        pl.when(tally).then(share).otherwise(first),
        pl.when(tally).then(1 - share).otherwise(second),
    )


def own_score(text: pl.Expr) -> pl.Expr:
    """One side's score from a word such as win, loss or draw, or a percentage. Else null."""
    words = dict.fromkeys(_WINS, 1.0) | dict.fromkeys(_LOSSES, 0.0) | dict.fromkeys(_DRAWS, 0.5)
    plain = _plain(text)
    percent = _count(plain.str.extract(r"^([0-9.,]+)\s*%$")) / 100
    return plain.replace_strict(words, default=percent, return_dtype=pl.Float64)


def place(text: pl.Expr) -> pl.Expr:
    """A place from 2nd, T3, =3 or 3-4, or null."""
    plain = _plain(text)
    number = plain.str.extract(_PLACE).cast(pl.Float64, strict=False)
    return pl.when(plain.is_in(_UNPLACED)).then(LAST).otherwise(number)


def winner(text: pl.Expr) -> pl.Expr:
    """Who won, in lower case, from `White wins`, `black won on time` or Go's `B+3.5`."""
    named = r"^(?:(.+?)[ _]?(?:wins?|won)(?: .*)?|([bw])\+.*)$"
    return text.str.to_lowercase().str.replace(named, "$1$2")


def is_awarded(text: pl.Expr) -> pl.Expr:
    """Whether a result, or a game's termination, says that a clock or an arbiter decided."""
    first, second = points(text)
    is_forfeit = _plain(text).str.contains(f"^{FORFEIT_PATTERN}$")
    return (text.str.contains(_OFF_THE_BOARD) | is_forfeit | (first + second < 1)).fill_null(False)


def is_undecided(text: pl.Expr) -> pl.Expr:
    """Whether the text says that there is no result, as a star or a row of dashes does."""
    plain = _plain(text)
    return plain.is_in(_UNDECIDED) | plain.str.contains(rf"^(?:{_DASH}|[\s:/?*])*$")
