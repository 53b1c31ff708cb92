"""Commands that fit, score and change a game's model."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from plylake.cli import options as opt
from plylake.cli import output
from plylake.cli.options import call
from plylake.cli.reporting import reports
from plylake.support.errors import PlylakeError

DRIFTED = 3  # the exit status, which no error has

app = Typer()


def _names(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]


@reports(app, output.trained)
def train(
    game: opt.Game,
    ladder: Annotated[str | None, Option(help="By default the last one, else the largest.")] = None,
    people: opt.People = None,
    labels: opt.Labels = None,
    since: opt.Since = None,
    until: opt.Until = None,
    features: Annotated[
        str | None, Option(metavar="A,B", callback=_names, help="Use only these feature columns.")
    ] = None,
    force: opt.Force = False,
    home: opt.Home = None,
) -> Any:
    """Fit the model on a ladder's games or on people's, and say how good it is.

    With no ladder, it learns from the people who are there.

    Example: plylake train othello --people wthor --labels results
    """
    return call("train", locals())


@reports(app, output.evaluation)
def evaluate(
    game: opt.Game,
    source: opt.OnlySource = None,
    since: opt.Since = None,
    until: opt.Until = None,
    quick: Annotated[
        bool, Option("--quick", help="Fit the folds of a large ladder to a sample.")
    ] = False,
    home: opt.Home = None,
) -> Any:
    """Score the model on held-out agents and on rated people.

    Without dates, a corpus that plylake was tuned on is scored only on the years set aside.

    Example: plylake evaluate othello --source wthor
    """
    return call("evaluate", locals())


@reports(app, output.path)
def report(
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default report.html in the workspace.")
    ] = None,
    home: opt.Home = None,
) -> Any:
    """Write one self-contained HTML page of the ladder and the results.

    Example: plylake report --out report.html
    """
    return call("report", locals())


@reports(app, output.calibrated)
def calibrate(
    game: opt.Game,
    source: Annotated[str | None, Option(help="The site's corpus, if there are several.")] = None,
    mean: Annotated[float | None, Option(help="Of the site's ratings.")] = None,
    spread: Annotated[float | None, Option(help="Their standard deviation.")] = None,
    since: opt.Since = None,
    until: opt.Until = None,
    judge: opt.Judge = None,
    zero_shot: opt.ZeroShot = False,
    clear: Annotated[bool, Option("--clear", help="Go back to the scale before.")] = False,
    force: opt.Force = False,
    home: opt.Home = None,
) -> Any:
    """Put estimates on a site's scale, from its rated players or from its mean and spread.

    Example: plylake calibrate othello --mean 1500 --spread 350
    """
    if not clear:
        return call("calibrate", locals())
    if zero_shot or any(x is not None for x in (source, mean, spread, since, until, judge)):
        raise PlylakeError("--clear takes no other setting.")
    from plylake.workflows.calibrate import uncalibrate

    return uncalibrate(game, home=home)


@reports(app, output.refitted)
def refit(
    game: opt.Game,
    ladder: Annotated[str | None, Option(help="By default the serving model's.")] = None,
    people: opt.People = None,
    labels: opt.Labels = None,
    force: opt.Force = False,
    home: opt.Home = None,
) -> Any:
    """Fit the serving model again, and promote it if it is no worse on held-out players.

    Example: plylake refit othello
    """
    return call("refit", locals())


@reports(app, output.models)
def models(game: opt.Game, home: opt.Home = None) -> Any:
    """Name the serving model's version, and list every change of model.

    Example: plylake models othello
    """
    return call("models", locals())


@reports(app, output.rolled_back)
def rollback(
    game: opt.Game,
    version: Annotated[
        str | None, Argument(metavar="[VERSION]", help="By default the one before.")
    ] = None,
    home: opt.Home = None,
) -> Any:
    """Serve an earlier model again. A running server follows at once.

    Example: plylake rollback othello
    """
    return call("rollback", locals())


@reports(app, output.drifts, status=lambda checks: DRIFTED * any(x.drifted for x in checks))
def drift(
    game: opt.Game,
    source: opt.OnlySource = None,
    since: opt.Since = None,
    home: opt.Home = None,
) -> Any:
    """Compare recent players' features with the model's. The exit status is 3 if any has drifted.

    Example: plylake drift othello --since 2026-01-01
    """
    return call("drift", locals())
