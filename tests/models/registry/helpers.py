import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from perdure.core.messages import Message
from perdure.core.model import ModelRequest
from perdure.core.reply import Reply


async def ask(model, *messages, reply=None, **fields):
    reply = reply or Reply()
    await model.stream(ModelRequest(messages or [Message("user", "Hello")], **fields), reply)
    return reply


@contextmanager
def web_server(answer, tls=None):
    """`answer(request)` gives a status, JSON data or bytes, and optionally headers."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            request = SimpleNamespace(
                method=self.command, path=self.path, headers=self.headers, body=sent
            )
            requests.append(request)
            status, body, headers = (*answer(request), {})[:3]
            if not isinstance(body, bytes):
                body, headers = json.dumps(body).encode(), {"content-type": "application/json"}
            self.send_response(status)
            for name, value in {"content-length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        def handle(self):
            with suppress(ConnectionError):
                super().handle()

        do_GET = do_HEAD = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield SimpleNamespace(url=url, requests=requests)
        finally:
            server.shutdown()


def refusing(request):
    """For tests that look only at where a request went."""
    return 400, {"error": {"message": "Seen."}}
