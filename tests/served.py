"""A server in this process, and one in a process of its own."""

import os
import subprocess
import sys
from contextlib import contextmanager

from fastapi.testclient import TestClient

from plylake.server.app import create_app
from plylake.warehouse.workspace import Workspace

TOKEN = "sixteen-letters!"


def client_of(home, token=None, workers=0):
    return TestClient(create_app(Workspace.create(home), token, workers), "http://localhost")


def said(answer, status=200):
    assert answer.status_code == status, answer.text
    return answer.json()


def seats(*names):
    return [{"player": name} for name in names]


@contextmanager
def running(home, workers=0, **environment):
    """Its address and its process."""
    command = [sys.executable, "-m", "plylake", "serve", "--port", "0", "--home", home]
    command += ["--workers", str(workers)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ) as server:
        try:
            yield server.stdout.readline().split()[-1], server
        finally:
            server.kill()
