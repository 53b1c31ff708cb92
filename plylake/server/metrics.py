"""What Prometheus is told. No label takes its value from a caller's words."""

from collections.abc import Iterator
from time import perf_counter

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from plylake.skill.finding import modelled_games
from plylake.skill.versions import serving_version
from plylake.warehouse.workspace import Workspace

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10)


class Metrics(Collector):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.registry = own = CollectorRegistry()
        own.register(self)
        ProcessCollector(registry=own)
        self.requests = Counter("plylake_requests", "Requests", ["route", "status"], registry=own)
        self.seconds = Histogram(
            "plylake_request_seconds", "Time to answer", ["route"], buckets=_SECONDS, registry=own
        )
        self.estimates = Counter("plylake_estimates", "Players estimated", ["game"], registry=own)
        self.smurfs = Counter("plylake_smurfs", "Estimates with the flag", ["game"], registry=own)
        self.games = Counter("plylake_games", "Games handed in", ["game", "status"], registry=own)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        info = GaugeMetricFamily("plylake_model_info", "Serving models", labels=["game", "version"])
        for game in modelled_games(self._workspace):
            if version := serving_version(self._workspace, game):
                info.add_metric([game, version], 1)
        yield info


class Measured:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, is_noted = perf_counter(), scope["type"] != "http"

        def note(status: int) -> None:
            nonlocal is_noted
            is_noted, route = True, getattr(scope.get("route"), "path", "other")
            self._metrics.requests.labels(route, status).inc()
            self._metrics.seconds.labels(route).observe(perf_counter() - began)

        async def send_noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                note(message["status"])
            await send(message)

        try:
            await self._app(scope, receive, send_noting)
        finally:
            if not is_noted:
                note(500)
