"""An OpenAI-compatible server on loopback that makes vectors by counting words."""

import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SIZE = 64


def vector_of(text, model="words", size=SIZE):
    """Texts that share words lie near each other. Each model puts the words elsewhere."""
    vector = [0.0] * size
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(f"{word} {model}".encode(errors="replace")) % size] += 1
    length = sum(each * each for each in vector) ** 0.5
    return [each / length for each in vector]


class EmbeddingServer(ThreadingHTTPServer):
    """`reply` is a status and a body to send instead. `on_request` is called before each answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.reply, self.size, self.on_request = [], None, SIZE, lambda: None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers["Authorization"], body))
        self.server.on_request()
        vectors = [vector_of(text, body["model"], body.get("dimensions", self.server.size)) for text in body["input"]]
        data = [{"index": number, "embedding": vector} for number, vector in enumerate(vectors)]
        status, reply = self.server.reply or (200, {"data": data})
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass
