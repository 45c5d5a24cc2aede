import asyncio
import shutil
import socket
import subprocess
from urllib.parse import quote

import pytest
import sqlalchemy as sa

from perdure.access import keys
from perdure.core.errors import ConfigError
from perdure.core.identity import User
from tests.support import Postgres, free_port, need

pytestmark = pytest.mark.empty_database
ALICE = User("alice")
PASSWORD = "p@ss/w:rd#%ü +?"


@pytest.fixture(scope="module")
def hosted():
    """A cluster as a cloud service offers it, with TLS and a password."""
    need("postgres")
    with Postgres() as cluster:
        data = cluster.folder / "data"
        request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=db"
        output = "-addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.crt"
        subprocess.run([need("openssl"), *f"{request} {output}".split()], cwd=data, check=True)
        shutil.chown(data / "server.key", data.owner())
        rules = "host all postgres 127.0.0.1/32 trust\nhost all app 127.0.0.1/32 scram-sha-256\n"
        (data / "pg_hba.conf").write_text(rules)
        cluster.sql(f"CREATE USER app PASSWORD '{PASSWORD}'")
        cluster.sql("CREATE DATABASE app OWNER app")
        cluster.stop()
        cluster.settings["ssl"] = "on"
        cluster.start()
        yield cluster


def is_encrypted(db):
    return db.scalar(sa.text("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"))


@pytest.mark.parametrize(
    ("scheme", "options", "encrypted"),
    [
        ("postgres", "sslmode=require", True),
        ("postgresql", "sslmode=disable", False),
        ("postgresql+psycopg", "sslmode=verify-full&sslrootcert={certificate}", True),
        ("postgresql", "sslmode=require&channel_binding=prefer&connect_timeout=15", True),
        ("postgresql", "application_name=a%20b&keepalives=1&keepalives_idle=30", True),
        ("postgres", "sslmode=require&supa=base-pooler.x&pgbouncer=true&schema=public", True),
        ("postgresql", "ssl=true", True),
        ("postgresql+asyncpg", "ssl=require", True),
        ("postgresql", "ssl=false", False),
        ("postgresql", "sslrootcert=system", True),
    ],
)
async def test_urls_work_as_hosting_services_print_them(
    opened, hosted, scheme, options, encrypted, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(hosted.folder / "data" / "server.crt"))
    options = options.format(certificate=hosted.folder / "data" / "server.crt")
    url = f"{scheme}://app:{quote(PASSWORD, safe='')}@127.0.0.1:{hosted.port}/app?{options}"
    async with opened(url) as database:
        assert await through_both_drivers(database, is_encrypted) == [encrypted] * 2


async def through_both_drivers(database, query):
    engine = database.blocking_engine(1)
    with engine.connect() as db:
        answers = [await database.read(query), query(db)]
    engine.dispose()
    return answers


async def test_the_systems_authorities_do_not_vouch_for_a_private_certificate(opened, hosted):
    with pytest.raises(ConfigError, match="certificate verify failed"):
        async with opened(f"{hosted.url}?sslmode=require&sslrootcert=system"):
            pass


@pytest.mark.parametrize("option", ["channel_binding", "gssencmode"])
async def test_a_protection_that_cannot_be_given_is_refused(opened, postgres_url, option):
    with pytest.raises(ConfigError, match=f"cannot honour {option}=require.*verify-full"):
        async with opened(f"{postgres_url}?{option}=require"):
            pass


async def test_of_several_hosts_the_one_that_takes_writes_is_used(opened, hosted, postgres):
    for cluster in (hosted, postgres):
        cluster.sql("CREATE DATABASE several")
    hosted.sql("ALTER DATABASE several SET default_transaction_read_only = on")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ports = [free_port(), silent.getsockname()[1], hosted.port, postgres.port]
        url = f"postgresql://postgres@{','.join(f'127.0.0.1:{port}' for port in ports)}/several"
        async with opened(url, database_timeout_seconds=2) as database:
            port = sa.select(sa.func.inet_server_port())
            found = await through_both_drivers(database, lambda db: db.scalar(port))
    assert found == [postgres.port] * 2


async def test_required_tls_is_never_given_up(opened, postgres_url):
    with pytest.raises(ConfigError, match="SSL"):
        async with opened(f"{postgres_url}?sslmode=require"):
            pass


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://app:hunter2@127.0.0.1:{port}/app", "password authentication failed"),
        ("postgresql://postgres:hunter2@127.0.0.1:{port}/absent", "does not exist"),
        ("postgresql://app:hunter2@127.0.0.1:{closed}/app", "Cannot open"),
        ("mysql://app:hunter2@127.0.0.1:{closed}/app", "must be postgresql"),
        ("hunter2", "must be postgresql"),
        ("sqlite://", "must be postgresql"),
    ],
)
async def test_a_wrong_url_names_the_cause_and_hides_the_password(opened, hosted, url, cause):
    with pytest.raises(ConfigError, match=cause) as refusal:
        async with opened(url.format(port=hosted.port, closed=free_port())):
            pass
    assert "hunter2" not in str(refusal.value)


async def test_a_write_that_fails_changes_nothing(database):
    def fail(db):
        keys.create(db, ALICE)
        raise LookupError

    with pytest.raises(LookupError):
        await database.write(fail)
    assert await database.read(keys.listing) == []


async def test_a_write_outlives_its_cancelled_caller(database):
    loop = asyncio.get_running_loop()

    def write_twice(db):
        keys.create(db, ALICE)
        loop.call_soon_threadsafe(caller.cancel)
        for _ in range(20):
            keys.create(db, ALICE)

    caller = asyncio.create_task(database.write(write_twice))
    await asyncio.wait([caller])
    async with asyncio.timeout(30):
        while not (found := await database.read(keys.listing)):
            await asyncio.sleep(0.01)
    assert len(found) == 21


async def test_more_callers_than_connections_all_get_their_turn(opened, database_url):
    async with opened(database_url, database_pool_size=2) as database:
        made = await asyncio.gather(*(database.write(keys.create, ALICE) for _ in range(30)))
        holders = await asyncio.gather(*(database.read(keys.holder, key) for key in made))
    assert holders == [ALICE] * 30


async def test_a_query_waits_for_a_database_that_restarts(opened, own_postgres, caplog):
    async with opened(own_postgres.create_database()) as database:
        key = await database.write(keys.create, ALICE)
        own_postgres.stop()
        waiting = asyncio.create_task(database.read(keys.holder, key))
        while "Waiting for the database" not in caplog.text:
            assert not waiting.done(), waiting
            await asyncio.sleep(0.01)
        await asyncio.to_thread(own_postgres.start)
        assert await waiting == ALICE
