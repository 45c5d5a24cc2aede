"""`@perdure/client`, as someone has it who installed its tarball."""

import json
import sys
import tarfile
from pathlib import Path

from filelock import FileLock

from tests.support.system import OUTSIDE_ENV, ROOT, need, run

SOURCE = ROOT / "clients/js"


def app_with_package(folder):
    """Return a new folder inside this one, in which the package and its libraries resolve."""
    need("npm")
    (ROOT / "build").mkdir(exist_ok=True)
    version = json.loads((SOURCE / "package.json").read_text())["version"]
    scope = folder / "app/node_modules/@perdure"
    with FileLock(ROOT / "build/client.lock"):
        this_python = [f"BIN={Path(sys.executable).parent}", "INSTALLED="]
        run(need("make"), "client", *this_python, cwd=ROOT, env=OUTSIDE_ENV, timeout=None)
        with tarfile.open(SOURCE / f"perdure-client-{version}.tgz") as packed:
            packed.extractall(scope, filter="data")
    (scope / "package").rename(scope / "client")
    (folder / "node_modules").symlink_to(SOURCE / "node_modules")
    (folder / "app/package.json").write_text('{"type": "module"}')
    return folder / "app"
