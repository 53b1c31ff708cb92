"""The commands that sites put in comments, such as `{ [%eval -0.3] [%clk 0:02:58] }`."""

import polars as pl

CHESSBASE_MATE = 30_000  # it writes a mate as 32767 centipawns, less the distance

_DURATION = r"([0-9]{1,6}(?::[0-9]{1,2}){0,2}(?:\.[0-9]+)?)\s*\]"
# ChessBase writes whole centipawns and then a comma. Others write pawns.
_EVALUATION = r"(#[-+]?[0-9]{1,6}|[-+]?[0-9]{1,6}(?:\.[0-9]+|[,\s\]]))"
_WRITTEN = pl.col("written")


def _milliseconds() -> pl.Expr:
    hours, minutes, seconds = (
        _WRITTEN.str.split(":").list.get(place, null_on_oob=True).cast(pl.Float64)
        for place in (-3, -2, -1)
    )
    total = 3600 * hours.fill_null(0) + 60 * minutes.fill_null(0) + seconds
    return (1000 * total).round().cast(pl.Int64)


def _evaluations() -> list[pl.Expr]:
    number = _WRITTEN.str.strip_chars("#,] \t\n").cast(pl.Float64, strict=False)
    is_mate, in_centipawns = _WRITTEN.str.starts_with("#"), _WRITTEN.str.ends_with(",")
    scaled = pl.when(number.abs() < CHESSBASE_MATE).then((number / 100).round(2))
    return [
        pl.when(in_centipawns).then(scaled).when(~is_mate).then(number).alias("eval"),
        pl.when(is_mate).then(number).cast(pl.Int32).alias("mate"),
    ]


_COMMANDS = {
    "clk": (_DURATION, [_milliseconds().alias("clock_ms")]),
    "emt": (_DURATION, [_milliseconds().alias("elapsed_ms")]),
    "eval": (_EVALUATION, _evaluations()),
}
# The columns that each command gives.
READINGS = {
    command: [each.meta.output_name() for each in readings]
    for command, (_, readings) in _COMMANDS.items()
}


def arguments(texts: pl.Series) -> dict[str, pl.Expr]:
    """What a move's `text` gives to each command that occurs in the games' `texts`."""
    return {
        command: pl.col("text").str.extract(rf"\[%{command}\s+{argument}")
        for command, (argument, _) in _COMMANDS.items()
        if texts.str.contains(f"[%{command}", literal=True).any()
    }


def annotated(plies: pl.DataFrame) -> pl.DataFrame:
    """Turns the `arguments` into `clock_ms`, `elapsed_ms`, `eval` and `mate`."""
    for command, (_, readings) in _COMMANDS.items():
        if command in plies.columns:
            # The same few thousand values come again and again, so each is read once.
            written = plies[command].alias("written").to_frame()
            distinct = written.unique().select(_WRITTEN, *readings)
            values = written.join(distinct, "written", "left", maintain_order="left")
            plies = plies.drop(command).hstack(values.drop("written"))
        else:
            schema = pl.DataFrame(schema={"written": pl.String}).select(readings).schema
            plies = plies.with_columns(
                **{name: pl.lit(None, kind) for name, kind in schema.items()}
            )
    return plies
