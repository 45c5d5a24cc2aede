"""An MCP server built with the official SDK: `with Shop() as shop`, or this file over stdio."""

import asyncio
import os
import socket
import threading
from concurrent.futures import Future

import mcp_types as types
import uvicorn
from mcp.server import Server
from mcp.server.sse import SseServerTransport
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import Response

PAGE = 2
SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}}}


def remote_tool(name, description="", schema=SCHEMA, **hints):
    hints = types.ToolAnnotations(**hints)
    return types.Tool(name=name, description=description, input_schema=schema, annotations=hints)


class Shop:
    """A call with `item="hold"` waits for `release`; with `item="crash"` it ends the server.

    `legacy` speaks only the protocol with sessions, and `sse` only the older transport.
    `intercept` may answer a request itself.
    """

    def __init__(self, name="shop", *, legacy=False, sse=False, instructions=None):
        self.name, self.legacy, self.port = name, legacy, 0
        self.sse, self.instructions = sse, instructions
        self.tools = [
            remote_tool("price", "Look up a price.", read_only_hint=True),
            remote_tool("reserve", "Put an item aside.", idempotent_hint=True),
            remote_tool("buy", "Order an item."),
        ]
        self.result = self.intercept = None
        self.calls, self.call_headers, self.requests, self.cancelled = [], [], [], []
        self.release, self.frozen = threading.Event(), False

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"

    def server(self):
        return Server(
            self.name,
            instructions=self.instructions,
            on_list_tools=self._list,
            on_call_tool=self._call,
        )

    async def _list(self, context, params):
        start = int(params.cursor) if params and params.cursor else 0
        cursor = str(start + PAGE) if start + PAGE < len(self.tools) else None
        return types.ListToolsResult(tools=self.tools[start : start + PAGE], next_cursor=cursor)

    async def _call(self, context, params):
        item = (params.arguments or {}).get("item")
        self.calls.append((params.name, item))
        self.call_headers.append(dict(context.request.headers) if context.request else {})
        if item == "crash" and not self.port:
            os._exit(1)
        if item == "crash" and self.calls.count((params.name, item)) == 1:
            self._cut()
        try:
            while item == "hold" and not self.release.is_set():
                await asyncio.sleep(0.01)
        except asyncio.CancelledError:
            self.cancelled.append(params.name)
            raise
        text = str(os.getpid()) if item == "pid" else f"{self.name}: {params.name} {item}"
        return self.result or types.CallToolResult(content=[types.TextContent(text=text)])

    def _cut(self):
        for connection in list(self._uvicorn.server_state.connections):
            connection.transport.abort()

    async def _serve(self, listener, ready):
        any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        app = self.server().streamable_http_app(transport_security=any_host)
        older = SseServerTransport("/messages", any_host)

        async def over_sse(scope, receive, send):
            if scope["path"] == "/messages":
                await older.handle_post_message(scope, receive, send)
            elif scope["method"] == "GET":
                server = self.server()
                async with older.connect_sse(scope, receive, send) as streams:
                    await server.run(*streams, server.create_initialization_options())
            else:
                await Response(status_code=405)(scope, receive, send)

        async def front(scope, receive, send):
            headers = {name.decode(): value.decode() for name, value in scope["headers"]}
            self.requests.append({**headers, "method": scope["method"]})
            while self.frozen:
                await asyncio.sleep(0.01)
            answer = self.intercept and self.intercept(scope["path"], headers)
            if self.legacy and headers.get("mcp-method") == "server/discover":
                answer = answer or Response(status_code=400)
            await (answer or (over_sse if self.sse else app))(scope, receive, send)

        config = uvicorn.Config(front, lifespan="off", log_config=None, access_log=False, ws="none")
        config.load()
        self._uvicorn = uvicorn.Server(config)
        self._uvicorn.lifespan = config.lifespan_class(config)
        async with app.router.lifespan_context(app):
            await self._uvicorn.startup([listener])
            stop = Future()
            ready.set_result(stop)
            await asyncio.wrap_future(stop)
            self._uvicorn.servers[0].close()
            self._cut()
            await asyncio.sleep(0)

    def start(self):
        listener, ready = socket.create_server(("127.0.0.1", self.port)), Future()
        self.port = listener.getsockname()[1]
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listener, ready)])
        self._thread.start()
        self._stop = ready.result(timeout=60)
        return self

    def stop(self):
        """As abruptly as a crash. `start` brings it back on the same port, with no sessions."""
        if not self._stop.done():
            self._stop.set_result(None)
        self._thread.join()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


async def serve_stdio():
    server = Shop().server()
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(serve_stdio())
