"""A server's log, as lines for people or as JSON. Each record made inside a run names it."""

import logging

from perdure.core.calling import current_run_id
from perdure.core.values import dumps, iso_time


class Lines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        run_id = current_run_id.get()
        where = f" run={run_id!r}" if run_id else ""
        return (
            f"{iso_time(round(record.created * 1000))} {record.levelname}{where} {record.message}"
        )


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": iso_time(round(record.created * 1000)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "runId": current_run_id.get(),
            "exception": record.exc_info and self.formatException(record.exc_info),
        }
        return dumps({name: value for name, value in fields.items() if value})


def config(as_json: bool) -> dict[str, object]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"perdure": {"()": JsonLines if as_json else Lines}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "perdure"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {"perdure": {"level": "INFO"}, "uvicorn": {"level": "INFO"}},
    }
