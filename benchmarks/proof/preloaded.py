"""What every replica would import, so that a restart takes a fraction of a second."""

import dbos
import httpcore2
import psycopg
import uvicorn
import uvloop
from genai_prices import data

import perdure.app
import perdure.models.formats.chat
import perdure.store.sessions.in_threads
import perdure.store.sessions.on_loop
from benchmarks.proof import bugs, injection

__all__ = [
    "bugs",
    "data",
    "dbos",
    "httpcore2",
    "injection",
    "perdure",
    "psycopg",
    "uvicorn",
    "uvloop",
]
