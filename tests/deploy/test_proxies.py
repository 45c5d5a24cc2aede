"""Behind nginx, and through PgBouncer."""

import os
import re
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from perdure.core.errors import ConfigError
from perdure.core.settings import Settings
from perdure.store.schema import open_database
from tests.support import Hold, free_port, need
from tests.support.client import Client
from tests.support.nginx import nginx
from tests.support.system import wait_for_port


@pytest.fixture
def pgbouncer(postgres, postgres_url):
    """A function of the pool's mode that gives the URL through it."""

    def start(mode):
        port, name = free_port(), postgres_url.rpartition("/")[2]
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n{name} = host=127.0.0.1 port={postgres.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = {mode}\ndefault_pool_size = 40\n"
        )
        command = [need("pgbouncer"), folder / "pgbouncer.ini"]
        user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        process = stack.enter_context(subprocess.Popen(command, user=user))
        stack.callback(process.kill)
        wait_for_port(port, process)
        return f"postgresql://postgres@127.0.0.1:{port}/{name}"

    with ExitStack() as stack:
        yield start


async def test_pgbouncer_in_transaction_mode_is_refused_with_the_cure(pgbouncer, tmp_path):
    settings = Settings(database_url=pgbouncer("transaction"))
    for _ in range(3):  # With a cold pool, then a warm one.
        with pytest.raises(ConfigError, match="pool_mode = session"):
            async with open_database(tmp_path, settings):
                pass


def test_pgbouncer_in_transaction_mode_with_a_direct_url(pgbouncer, postgres_url, project, host):
    urls = {"database_url": pgbouncer("transaction"), "database_direct_url": postgres_url}
    server = host(project(), **urls)
    assert server.wait_for_run(server.submit()["runId"])["status"] == "completed"
    server.stop()


def test_links_are_https_behind_a_proxy_at_another_address(project, host):
    def card_url(**headers):
        elsewhere = httpx.HTTPTransport(local_address="127.0.0.2")
        with httpx.Client(
            transport=elsewhere, headers={"host": "agents.example", **headers}
        ) as proxy:
            card = proxy.get(f"{server.url}/.well-known/agent-card.json").json()
        return card["supportedInterfaces"][0]["url"].partition("/api/")[0]

    server = host(project(), agent_card={})
    assert card_url() == "http://agents.example"
    assert card_url(**{"x-forwarded-proto": "https, http"}) == "https://agents.example"
    assert card_url(forwarded='for=192.0.2.1;proto="https"') == "https://agents.example"
    server.stop()
    server.start(public_url="https://example.com/agents/")
    assert card_url() == "https://example.com/agents"


def test_runs_work_through_pgbouncer_in_session_mode(pgbouncer, project, host):
    server = host(project(), database_url=pgbouncer("session"))
    assert server.chat().text == "OK"
    assert server.wait_for_run(server.submit()["runId"])["status"] == "completed"
    server.stop()


def test_text_arrives_live_through_nginx_with_its_default_buffering(project, host, model):
    server, port, hold = host(project()), free_port(), Hold()
    block = f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {server.url}; }} }}"
    model.reply("First", hold, " and last.")
    with nginx(block, port) as proxy, proxy.open() as stream:
        assert stream.until("TEXT_MESSAGE_CONTENT")["delta"] == "First"
        hold.release()
        assert stream.finish().text == "First and last."


def test_every_link_holds_under_a_path_prefix(project, serve):
    server, port = serve(project(), root_path="/team/agents/", agent_card={}), free_port()
    block = (
        f"server {{ listen 127.0.0.1:{port}; location /team/agents/ {{ proxy_pass {server.url}/; "
        "proxy_set_header Host $http_host; } location / { return 404; } }"
    )
    image = {"type": "image", "source": {"type": "data", "mimeType": "image/png", "value": "aGk="}}
    with nginx(block, port) as proxy, Client(f"{proxy.url}/team/agents") as client:
        assert client.chat([image], threadId="t").text == "OK"
        sent, _ = client.json("GET", "/api/threads/t/messages")["items"]
        assert proxy.get(sent["content"][0]["source"]["value"]).content == b"hi"
        interface, *_ = client.json("GET", "/.well-known/agent-card.json")["supportedInterfaces"]
        assert interface["url"] == f"{client.url}/api/agents/assistant/ag-ui"
        assert client.get("/", follow_redirects=True).url == f"{client.url}/ui/"
        assert client.get("/api/threads/", follow_redirects=True).json()["items"]
        docs = client.get("/docs/", follow_redirects=True)
        links = re.findall(r"""(?:href=|src=|\burl: )["'](.+?)["']""", docs.text)
        assert [proxy.get(docs.url.join(link)).status_code for link in links] == [200] * 4
        assert client.json("GET", "/openapi.json")["servers"] == [{"url": "/team/agents"}]
