import sys

if not sys.flags.safe_path:
    del sys.path[0]  # `python -m` adds the current folder, whose files would hide our libraries.

from perdure.cli.main import app

app(prog_name="perdure")
