"""The process that converts. A request is a line of kind and size, and then the file's bytes."""

import base64
import json
import signal
import sys
import warnings
from typing import Any

from perdure.features.context_files.reading.passages import convert
from perdure.features.context_files.reading.sections import Unreadable


def answer(kind: Any, data: bytes) -> dict[str, Any]:
    try:
        converted = convert(kind, data)
    except Unreadable as error:
        return {"unreadable": str(error)}
    except ImportError:  # The installation's fault, and not the file's.
        raise
    except Exception:
        return {"unreadable": f"It is broken, or is no {kind.upper()} file. Save it again."}
    passages = [(*each[:3], base64.b64encode(each.terms).decode()) for each in converted.passages]
    return converted._asdict() | {"passages": passages}


def main() -> None:
    warnings.simplefilter("ignore")
    requests, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    while line := requests.readline():
        kind, size, seconds = line.decode().split()
        signal.alarm(int(seconds))  # It ends this process even if the server has been killed.
        body = json.dumps(answer(kind, requests.read(int(size)))).encode()
        signal.alarm(0)
        answers.write(b"%d\n%b" % (len(body), body))
        answers.flush()


if __name__ == "__main__":
    main()
