"""The commands that keep a model in service."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from plylake.cli import output
from plylake.cli.options import AsJson, Force, Game, Home, Since, day

app = typer.Typer()

OneSource = Annotated[str | None, Option(help="This corpus only.")]
DRIFTED = 3  # the exit status, which no error has


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.4g}"


@app.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    host: Annotated[str, Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, Option(envvar="PLYLAKE_TOKEN", help="What every caller must present.")
    ] = None,
    workers: Annotated[
        int | None,
        Option(metavar="N", help="Processes that estimate. By default one a core, up to 4."),
    ] = None,
    home: Home = None,
) -> None:
    """Start the HTTP API and the web app.

    Example: plylake serve --port 8000
    """
    # A request's tables are so small that waking other threads costs more than it saves.
    os.environ.setdefault("POLARS_MAX_THREADS", "1")
    from plylake.server import serve

    serve(port=port, host=host, token=token, workers=workers, home=home)


@app.command()
def refit(
    game: Game,
    ladder: Annotated[str | None, Option(help="By default the serving model's.")] = None,
    force: Force = False,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Fit the serving model again, and promote it if it is no worse on held-out players.

    Example: plylake refit othello
    """
    from plylake.workflows.refit import refit

    done = refit(game, ladder=ladder, force=force, home=home)
    if as_json:
        print(json.dumps(asdict(done), indent=2))
        return
    against = (
        f", against {_figure(done.previous_error)} for {done.previous}" if done.previous else ""
    )
    print(
        f"{done.version} is {done.outcome}. Its mean error on {done.players:,} held-out players is "
        f"{_figure(done.error)}{against}."
    )
    if done.shift:
        print(f"Its labels are moved by {done.shift:+g}, to keep the scale where it was.")


@app.command()
def models(game: Game, as_json: AsJson = False, home: Home = None) -> None:
    """Name the serving model's version, and list every change of model.

    Example: plylake models othello
    """
    from plylake.skill.versions import models

    found = models(game, home=home)
    if as_json:
        print(json.dumps(asdict(found), indent=2, default=lambda moment: moment.isoformat()))
        return
    rows = [
        [
            str(x.at),
            x.event,
            x.version,
            x.previous or "",
            *map(_figure, (x.error, x.previous_error)),
        ]
        for x in found.history
    ]
    if rows:
        headers = ["at (UTC)", "event", "version", "previous", "error", "previous error"]
        output.table(headers, rows, left=range(4))
    print(f"Serving: {found.serving or 'none'}")


@app.command()
def rollback(
    game: Game,
    version: Annotated[
        str | None, Argument(metavar="[VERSION]", help="By default the one before.")
    ] = None,
    home: Home = None,
) -> None:
    """Serve an earlier model again. A running server follows at once.

    Example: plylake rollback othello
    """
    from plylake.skill.versions import rollback

    change = rollback(game, version, home=home)
    print(f"Serving {change.version} in place of {change.previous or 'none'}.")


@app.command()
def rate(
    game: Game,
    source: OneSource = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a .csv, .jsonl or .parquet file.")
    ] = None,
    home: Home = None,
) -> None:
    """Estimate every person in the lake, into the table `estimates`.

    Example: plylake rate othello --out estimates.csv
    """
    from plylake.workflows.rate import rate

    rows = rate(game, source=source, out=out, home=home)
    used = " and ".join(sorted(set(rows["model_version"])))
    print(f"Rated {output.counted(len(rows), 'player')} with {used}. They are in `estimates`.")


@app.command()
def drift(
    game: Game,
    source: OneSource = None,
    since: Since = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Compare recent players' features with the model's. The exit status is 3 if any has drifted.

    Example: plylake drift othello --since 2026-01-01
    """
    from plylake.workflows.drift import drift

    checks = drift(game, source=source, since=day(since), home=home)
    if as_json:
        plain = [
            {**vars(x), "features": x.features.to_dicts(), "drifted": x.drifted} for x in checks
        ]
        print(json.dumps(plain, indent=2, default=str))
    for each in () if as_json else checks:
        rows = (
            [
                name,
                *map(_figure, medians),
                *(f"{x:.2f}" for x in (missing, far, limit)),
                "yes" * is_far,
            ]
            for name, *medians, missing, far, limit, is_far in each.features.iter_rows()
        )
        output.table(each.features.columns, rows, left=[0])
        print(
            f"{each.source}: {len(each.drifted)} of {len(each.features)} features have drifted "
            f"from those of {each.reference!r} in {each.model_version}, among {each.players:,} "
            f"people{f' since {each.since}' if each.since else ''} at N = {each.n_moves}."
        )
    raise typer.Exit(DRIFTED if any(each.drifted for each in checks) else 0)
