"""Time zones by their abbreviations."""

import polars as pl

# Those of RFC 822, and others that mean only one zone. IST and AST do not.
_OFFSETS = {
    **{"EST": "-0500", "EDT": "-0400", "CST": "-0600", "CDT": "-0500", "MST": "-0700"},
    **{"MDT": "-0600", "PST": "-0800", "PDT": "-0700", "AKST": "-0900", "AKDT": "-0800"},
    **{"HST": "-1000", "BRT": "-0300", "WET": "+0000", "WEST": "+0100", "BST": "+0100"},
    **{"CET": "+0100", "CEST": "+0200", "MEZ": "+0100", "MESZ": "+0200", "EET": "+0200"},
    **{"EEST": "+0300", "MSK": "+0300", "SGT": "+0800", "HKT": "+0800", "JST": "+0900"},
    **{"KST": "+0900", "AWST": "+0800", "AEST": "+1000", "AEDT": "+1100", "NZST": "+1200"},
    **{"NZDT": "+1300", "GMT": "+0000", "UTC": "+0000"},
}
_NAME = rf"[ .]\(?({'|'.join(_OFFSETS)})\)?( |$)"


def with_offset(text: pl.Expr) -> pl.Expr:
    """A time whose zone is a number: `2003.12.15_12:33:18.MST` becomes `... 12:33:18 -0700`."""
    offset = text.str.extract(_NAME).replace_strict(_OFFSETS, default="")
    spaced = text.str.replace(r"([0-9])_([0-9])", "$1 $2")
    return spaced.str.replace(_NAME, " \0$2").str.replace("\0", offset, literal=True)
