"""The parts behind the fixtures. The guide is at the top of tests/conftest.py."""

from tests.support.agui import OfficialClient
from tests.support.client import Client, Event, Events, Stream, user_message
from tests.support.model import CUT, Hold, HttpError, ScriptedModel, call, think, usage
from tests.support.postgres import Postgres
from tests.support.projects import write_files, write_project
from tests.support.servers import Host, Server, authenticate, perdure
from tests.support.system import (
    OUTSIDE_ENV,
    ROOT,
    TIMEOUT,
    free_port,
    has_feature,
    need,
    scrubbed,
    wait_for,
)

__all__ = [
    "CUT",
    "OUTSIDE_ENV",
    "ROOT",
    "TIMEOUT",
    "Client",
    "Event",
    "Events",
    "Hold",
    "Host",
    "HttpError",
    "OfficialClient",
    "Postgres",
    "ScriptedModel",
    "Server",
    "Stream",
    "authenticate",
    "call",
    "free_port",
    "has_feature",
    "need",
    "perdure",
    "scrubbed",
    "think",
    "usage",
    "user_message",
    "wait_for",
    "write_files",
    "write_project",
]
