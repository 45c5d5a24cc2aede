"""Asking a server for knowledge, and a scripted embedding model."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import TIMEOUT, wait_for

AGENT = {"agents/assistant.md": "---\nknowledge: [kb]\n---\nHelp."}
API = "/api/agents/assistant"
TOPICS = [("refund", "money"), ("parcel", "deliver"), ("tea", "drink")]


def search(client, query, api=API):
    return client.json("GET", f"{api}/knowledge", params={"query": query})


def found(client, query, api=API):
    """The sources, once everything is indexed."""
    wait_for(lambda: not search(client, "", api)["pending"])
    return [item["source"] for item in search(client, query, api)["items"]]


class EmbeddingModel(ThreadingHTTPServer):
    """It knows the synonyms in TOPICS. `status(texts)` may refuse a request, or wait."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.texts, self.requests, self.padding = [], [], []
        self.status = lambda texts: 200
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def settings(self, model="one", api="openai-chat"):
        provider = {"api": api, "base_url": self.url}
        return {"providers": {"vectors": provider}, "embedding_model": f"vectors/{model}"}

    def hold(self):
        self.released.wait(TIMEOUT)
        return 503

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        model.requests.append((self.path, body))
        texts = body.get("input") or [r["content"]["parts"][0]["text"] for r in body["requests"]]
        vectors = [
            [float(any(word in text.lower() for word in topic)) for topic in TOPICS] + model.padding
            for text in texts
        ]
        data = [{"index": index, "embedding": each} for index, each in enumerate(vectors)]
        answer = {"data": data[::-1], "usage": {"prompt_tokens": 7 * len(texts)}}
        if "requests" in body:
            answer = {"embeddings": [{"values": each} for each in vectors]}
        if (status := model.status(texts)) == 200:
            model.texts += texts
        else:
            answer = {"error": {"message": "Scripted failure."}}
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass
