"""A model that is served by a child process, started when first needed and again if it dies."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from perdure.core.model import ModelInfo, ModelRequest
from perdure.core.reply import Reply
from perdure.models.endpoint import Endpoint
from perdure.models.http import ModelClient
from perdure.models.local.server import local_server
from perdure.models.wire import WireModel


@dataclass(slots=True)
class LocalModel:
    source: str
    endpoint: Endpoint  # Without an address or a key, which are each child's own.
    info: ModelInfo
    http: ModelClient
    environ: Mapping[str, str]
    _wire: tuple[str, WireModel] | None = None

    async def start(self) -> WireModel:
        server = local_server(self.source, self.info.context_window, self.environ)
        if self._wire is None or self._wire[0] != server.key:
            url = f"{await server.url()}/v1"
            endpoint = replace(self.endpoint, base_url=url, api_key=server.key)
            self._wire = server.key, WireModel(endpoint, self.info, self.http)
        return self._wire[1]

    async def stream(self, request: ModelRequest, reply: Reply) -> None:
        await (await self.start()).stream(request, reply)
