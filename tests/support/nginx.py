"""A private nginx."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.client import Client
from tests.support.system import need, wait_for_port

TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx(server_block, port):
    """Yields a client of the block, which listens on this port. All else is nginx's default."""
    with tempfile.TemporaryDirectory() as folder:
        paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in TEMPORARY)
        config = Path(folder, "nginx.conf")
        config.write_text(
            f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}\n"
            f"http {{ access_log off; {paths}\n{server_block}\n}}"
        )
        with subprocess.Popen([need("nginx"), "-e", "stderr", "-c", config]) as process:
            try:
                wait_for_port(port, process)
                client = Client(f"http://127.0.0.1:{port}")
                yield client
                client.close()
            finally:
                process.kill()
