"""plylake's public Python API. Nothing outside this module is promised to stay as it is.

`home` is the workspace: by default PLYLAKE_HOME, else ./plylake-data.
"""

from plylake.ingest.formats import register_reader
from plylake.search.solved import Solved
from plylake.server import serve
from plylake.skill.drift import Drift
from plylake.skill.placement import Placement
from plylake.skill.running.smurfs import Suspect
from plylake.skill.scorecard import Scorecard
from plylake.skill.versions import ModelChange
from plylake.support.errors import PlylakeError
from plylake.support.progress import show_progress
from plylake.workflows.alphazero import AlphaZero, alphazero
from plylake.workflows.beliefs import Beliefs, beliefs
from plylake.workflows.build import Built, build
from plylake.workflows.calibrate import Calibrated, calibrate, uncalibrate
from plylake.workflows.check import Checked, check
from plylake.workflows.compact import Compacted, compact
from plylake.workflows.connect import connect
from plylake.workflows.demo import Demo, demo
from plylake.workflows.download import download
from plylake.workflows.draft import draft
from plylake.workflows.drift import drift
from plylake.workflows.erase import Erased, erase
from plylake.workflows.estimate import Estimate, estimate
from plylake.workflows.evaluate import Evaluation, evaluate
from plylake.workflows.ingest import Ingested, ingest
from plylake.workflows.ladder import Ladder, ladder
from plylake.workflows.models import Models, models
from plylake.workflows.place import place, win_probability
from plylake.workflows.rate import rate
from plylake.workflows.refit import Refitted, refit
from plylake.workflows.report import report
from plylake.workflows.rollback import rollback
from plylake.workflows.smurfs import smurfs
from plylake.workflows.solve import solve
from plylake.workflows.sources import Removed, remove, sources
from plylake.workflows.sql import sql
from plylake.workflows.study import Study, study
from plylake.workflows.train import Trained, train
from plylake.workflows.void import Voided, void

__all__ = [
    "AlphaZero",
    "Beliefs",
    "Built",
    "Calibrated",
    "Checked",
    "Compacted",
    "Demo",
    "Drift",
    "Erased",
    "Estimate",
    "Evaluation",
    "Ingested",
    "Ladder",
    "ModelChange",
    "Models",
    "Placement",
    "PlylakeError",
    "Refitted",
    "Removed",
    "Scorecard",
    "Solved",
    "Study",
    "Suspect",
    "Trained",
    "Voided",
    "alphazero",
    "beliefs",
    "build",
    "calibrate",
    "check",
    "compact",
    "connect",
    "demo",
    "download",
    "draft",
    "drift",
    "erase",
    "estimate",
    "evaluate",
    "ingest",
    "ladder",
    "models",
    "place",
    "rate",
    "refit",
    "register_reader",
    "remove",
    "report",
    "rollback",
    "serve",
    "show_progress",
    "smurfs",
    "solve",
    "sources",
    "sql",
    "study",
    "train",
    "uncalibrate",
    "void",
    "win_probability",
]
