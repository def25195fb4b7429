"""Runs nextword beside its peers. README.md shows how to add a job."""

from bench.job import Case, Job, Side
from bench.trial import Trial
from bench.workspace import data, work_folder

__all__ = ["Case", "Job", "Side", "Trial", "data", "work_folder"]
