"""The child process: fetch a model, serve it on a free loopback port, and end with the parent.

It reads one line of JSON, `{source, key, context_window}`, and answers with one, `{url}` or
`{error}`. The system closes its input however the parent ends, even by SIGKILL.
"""

import json
import os
import sys
import threading
from pathlib import Path

import xllamacpp

from perdure.models.local.weights import fetch

SLOTS = 2
# Threads spin while they wait for each other, so taking every core of a busy machine is slower.
# A container also sees its host's cores, however few it may use.
THREADS = min(8, max(1, (os.cpu_count() or 1) // 2))


def serve(model: Path, key: str, context_window: int) -> xllamacpp.Server:
    with model.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ValueError(f"{model} is not a GGUF file")
    params = xllamacpp.CommonParams()
    params.model.path = str(model)
    params.hostnames = ["127.0.0.1"]
    params.port = 0  # The system picks a free one.
    params.api_keys = [key]
    params.use_jinja = True  # The model's own chat template, which tool calls need.
    params.n_ctx = context_window * SLOTS
    params.n_parallel = SLOTS
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = THREADS
    params.cache_ram_mib = 512  # Old prompts are kept up to this size; the default is 8 GiB.
    params.sampling.temp = 0.0  # For requests that name none; the default is 0.8.
    params.endpoint_slots = False
    params.ui = False
    params.verbosity = 1  # Errors only.
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:  # Its message blames the parameters; the log has the cause.
        causes = "The file may be damaged, of an unknown kind or too large for the memory"
        raise ValueError(f"llama.cpp could not load it. {causes}; see the log.") from error


def end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)  # Nothing to save, so don't wait for requests in flight.


def main() -> None:
    order = json.loads(sys.stdin.readline())
    watcher = threading.Thread(target=end_with_parent, daemon=True)
    watcher.start()
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints must not be taken for the answer.
    try:
        server = serve(fetch(order["source"]), order["key"], order["context_window"])
    except Exception as error:
        print(json.dumps({"error": str(error) or repr(error)}), file=answers, flush=True)
        sys.exit(1)
    print(json.dumps({"url": server.listening_address}), file=answers, flush=True)
    watcher.join()


if __name__ == "__main__":
    main()
