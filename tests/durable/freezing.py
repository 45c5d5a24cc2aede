"""`perdure serve`, in which the thread `before-N` or `after-N` stops for good at its Nth commit.

No effect begins until a commit is acknowledged, so one kill then finds each at its own point.
"""

import sys
from collections import Counter
from pathlib import Path

from perdure.cli.main import app
from perdure.run.journal import RunLog
from perdure.run.record import Record
from perdure.store.log import Batch

commits = Counter()


def open_record(record, row, thread, log, checkpoint, proceed=Record.__init__):
    log.thread_id = thread.id
    proceed(record, row, thread, log, checkpoint)


def take(log, proceed=RunLog.take):
    batch, waiters = proceed(log)
    commits[log.thread_id] += 1
    side, last = log.thread_id.split("-")
    if (beyond := commits[log.thread_id] - int(last)) < 0:
        return batch, waiters
    Path(f"frozen-{log.thread_id}").touch()
    kept.extend(waiters)
    is_written = side == "after" and beyond == 0
    return batch if is_written else Batch(batch.run_key, batch.thread_key, batch.epoch), []


kept = []

if __name__ == "__main__":
    Record.__init__, RunLog.take = open_record, take
    app(["serve", *sys.argv[2:]])
