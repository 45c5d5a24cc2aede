import socket
import tomllib

import pytest

from perdure.core.agent import ModelPolicy
from perdure.core.identity import LOCAL_USER, User
from perdure.core.settings import Settings
from perdure.models.registry import Models


class Registry(Models):
    async def get(self, name="auto", tenant=None, **policy):
        user = User("alice", tenant) if tenant else LOCAL_USER
        return await self.resolve(name, policy=ModelPolicy(**policy), user=user)

    async def name(self, *arguments, **policy):
        return (await self.get(*arguments, **policy)).info.name


@pytest.fixture
async def models(tmp_path):
    """Makes a registry from the text of perdure.toml and variables."""
    made = []

    def make(toml="", **environ):
        made.append(Registry(Settings.model_validate(tomllib.loads(toml)), environ, tmp_path))
        return made[-1]

    yield make
    for registry in made:
        await registry.aclose()


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    """Providers and credential libraries have default addresses, which no test may reach for."""
    look_up, others = socket.getaddrinfo, []

    def guarded(host, *arguments, **options):
        if host != "127.0.0.1":
            others.append(host)
            raise OSError(f"{host} is not a server of this test")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
    yield
    assert not others
