"""A Postgres URL as hosting services hand it out, in a form that both of our drivers read alike."""

import os
import re
import ssl

import sqlalchemy as sa

from perdure.core.errors import ConfigError

HOST_LIST = re.compile(r"(?P<start>[^/]+//(?:[^/]*@)?)(?P<hosts>[^/?@]*,[^/?@]*)(?P<end>[/?].*)?")
HOST = re.compile(r"\[?(?P<host>[^\[\]]*?)\]?(?::(?P<port>\d+))?")
# Meant for other clients, or about timeouts, where ours are shorter. None protects anything.
HINTS = (
    *("supa", "pgbouncer", "connection_limit", "pool_timeout", "uselibpqcompat", "workaround"),
    *("connect_timeout", "keepalives", "keepalives_idle", "keepalives_interval"),
    *("keepalives_count", "tcp_user_timeout"),
)
SSL_MODES = {
    "true": "require",
    "1": "require",
    "no-verify": "require",
    "false": "disable",
    "0": "disable",
}
# What asyncpg cannot do, with the variable from which libpq also reads it.
UNSUPPORTED = {"channel_binding": "PGCHANNELBINDING", "gssencmode": "PGGSSENCMODE"}


def read_postgres_url(text: str) -> sa.URL:
    """Raises ConfigError, or what `sa.make_url` does."""
    several = HOST_LIST.fullmatch(text)
    url = sa.make_url(several["start"] + (several["end"] or "") if several else text)
    query = {name: values[-1] for name, values in url.normalized_query.items() if name not in HINTS}
    if several:
        places = [HOST.fullmatch(each) for each in several["hosts"].split(",")]
        if not all(place and place["host"] for place in places):
            raise ValueError("a host is missing")
        query["host"] = ",".join(place["host"] for place in places if place)
        query["port"] = ",".join(place["port"] or "5432" for place in places if place)
    if "," in query.get("host", ""):
        query.setdefault("target_session_attrs", "read-write")  # A standby is of no use.
    if query.get("schema") == "public":  # Prisma's.
        del query["schema"]
    for name, variable in UNSUPPORTED.items():
        if query.pop(name, os.environ.get(variable)) == "require":
            raise ConfigError(
                f"database_url: the driver cannot honour {name}=require. To be as sure of the "
                "server, put sslmode=verify-full&sslrootcert=system in its place."
            )
    return url.set(drivername="postgresql", query=_with_tls(query))


def _with_tls(query: dict[str, str]) -> dict[str, str]:
    asked = query.pop("ssl", None)
    if mode := query.get("sslmode", asked):
        query["sslmode"] = SSL_MODES.get(mode.lower(), mode)
    if query.get("sslrootcert") == "system":
        # Anyone can get a certificate from a public authority, so only the name proves anything.
        if query.setdefault("sslmode", "verify-full") == "disable":
            raise ConfigError("database_url: sslrootcert=system does not go with sslmode=disable.")
        if (bundle := ssl.get_default_verify_paths().cafile) is None:
            raise ConfigError("database_url: this system has no certificates. Set SSL_CERT_FILE.")
        query |= {"sslmode": "verify-full", "sslrootcert": bundle}
    return query


def for_each_host(url: sa.URL) -> list[str]:
    """As asyncpg reads it, which would itself wait for ever on a host that is silent."""
    hosts, ports = (str(url.query.get(name, "")).split(",") for name in ("host", "port"))
    if len(hosts) == 1:
        return [url.render_as_string(hide_password=False)]
    ports = ports if len(ports) == len(hosts) else [ports[0] or "5432"] * len(hosts)
    alone = url.difference_update_query(["host", "port"])
    return [
        alone.set(host=host, port=int(port)).render_as_string(hide_password=False)
        for host, port in zip(hosts, ports, strict=True)
    ]
