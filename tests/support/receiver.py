"""An application that takes webhooks, and checks each with the Standard Webhooks library."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from tests.support.system import wait_for


def webhook_secret(seed):
    return "whsec_" + base64.b64encode(seed.encode() * 32).decode()


SECRET = webhook_secret("a")
SECRET_ENV = {"HOOK_SECRET": SECRET}


class Receiver:
    """`status` is what it answers, once `open` is set. `requests` has each one, verified."""

    def __init__(self, secret=SECRET):
        self.requests, self.status, self.open = [], 204, threading.Event()
        self.open.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                event = Webhook(secret).verify(body, dict(self.headers))
                status = receiver.status
                receiver.requests.append(event | {"id": self.headers["webhook-id"]})
                receiver.open.wait()
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._server.request_queue_size = 128
        self._server.server_bind()
        self._server.server_activate()
        self.url = f"http://127.0.0.1:{self._server.server_port}/hooks/hidden-path"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self._server.shutdown()
        self._server.server_close()

    def setting(self, *events):
        return {"url": self.url, "secret_env": "HOOK_SECRET", "events": [*events] or ["*"]}

    @property
    def events(self):
        return [*{each["id"]: each for each in self.requests}.values()]

    @property
    def types(self):
        return sorted(each["type"] for each in self.events)

    def got(self, kind, **data):
        """The data of the one such event, once it has come."""

        def found():
            fitting = (each["data"] for each in self.events if each["type"] == kind)
            return [each for each in fitting if each.items() >= data.items()]

        (only,) = wait_for(found)
        return only
