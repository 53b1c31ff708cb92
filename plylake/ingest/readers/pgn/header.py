"""What a game's tags say of its players and of where it was played."""

import polars as pl

COLOURS = ("White", "Black")
_YES = ("yes", "true", "1")
RATINGS = ("Elo", "Rating", "USCF")  # tags, after a colour
# The tags, after a colour, that can mark a program: PGN's own, FICS's, and Lichess's or ICC's.
PROGRAM_MARKS = {
    "Type": ("program", "computer", "engine", "bot"),
    "IsComp": _YES,
    "Title": ("bot", "c", "(c)", "comp"),
}

_VIEW = r"(?:/(?:analysis|practice|training|white|black))+$"
# A broadcast's round is a study, and each of its games is a chapter.
_CHAPTER = r"lichess\.org/(?:study|broadcast/[^/]+/[^/]+)/([0-9A-Za-z]{8}/[0-9A-Za-z]{8})$"


def tag(rows: pl.DataFrame, name: str) -> pl.Expr:
    """A tag's value, which is null if no game has the tag."""
    return pl.col(name).str.strip_chars() if name in rows.columns else pl.lit(None, pl.String)


def is_program(rows: pl.DataFrame, colour: str) -> pl.Expr:
    marks = (
        tag(rows, colour + name).str.to_lowercase().is_in(values)
        for name, values in PROGRAM_MARKS.items()
        if colour + name in rows.columns
    )
    named = tag(rows, colour).str.contains(r"^lichess AI level|\(C\)$")
    return pl.any_horizontal(*marks, named).fill_null(False)


def rating(rows: pl.DataFrame, colour: str) -> pl.Expr:
    """As written, from the first of RATINGS that has one."""
    given = [tag(rows, colour + name) for name in RATINGS if colour + name in rows.columns]
    earlier = (pl.when(each.str.contains("[1-9][0-9]")).then(each) for each in given[:-1])
    return pl.coalesce(*earlier, *given[::-1], pl.lit(None, pl.String))


def is_berserk(rows: pl.DataFrame, colour: str) -> pl.Expr:
    return tag(rows, f"{colour}Berserk").str.to_lowercase().is_in(_YES).fill_null(False)


def black_begins(rows: pl.DataFrame) -> pl.Expr:
    return tag(rows, "FEN").str.contains(r"\sb(?:\s|$)").fill_null(False)


def played_on_lichess(rows: pl.DataFrame) -> pl.Series:
    """Its broadcasts and studies hold games that were played elsewhere."""
    event, site = tag(rows, "Event").fill_null(""), tag(rows, "Site").fill_null("")
    named = (site + event).str.contains(r"(?i)lichess\.org")
    named &= ~site.str.contains("/broadcast/|/study/")
    found = pl.any_horizontal(named, *(is_berserk(rows, colour) for colour in COLOURS))
    return rows.with_columns(found=found)["found"]


def _spelt_one_way(url: pl.Expr) -> pl.Expr:
    page = url.str.replace(r"/?(?:[?#].*)?$", "").str.replace(_VIEW, "")
    # chess.com numbers its live and its daily games apart. One that names neither is live.
    kind = page.str.extract(r"/(daily|computer)/").fill_null("live")
    return pl.coalesce(
        "lichess.org/" + page.str.extract(r"lichess\.org/([0-9A-Za-z]{8})(?:[0-9A-Za-z]{4})?$"),
        "lichess.org/study/" + page.str.extract(_CHAPTER),
        "chess.com/game/"
        + kind
        + page.str.extract(r"chess\.com/(?:[a-z]+/)*game(?:/[a-z]+)*?(/[0-9]+)"),
    )


def address(rows: pl.DataFrame) -> pl.Expr:
    """The game's own page on Lichess or chess.com, in one spelling."""
    names = [name for name in ("Link", "GameURL", "Site", "ChapterURL") if name in rows.columns]
    return pl.coalesce(
        *(_spelt_one_way(tag(rows, name)) for name in names), pl.lit(None, pl.String)
    )
