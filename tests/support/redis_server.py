import subprocess

import redis

from tests.support.helpers import free_port, wait_until


class RedisServer:
    """A real server on a free loopback port, which keeps its keys across a restart."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.process = None

    def start(self, password=None, options=()):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.folder, *options]
        self.process = subprocess.Popen([*command, "--requirepass", password or ""], stdout=subprocess.DEVNULL)
        self.client = redis.Redis("127.0.0.1", self.port, password=password, decode_responses=True, retry=None)
        wait_until(self._answers)

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def stop(self):
        self.client.close()
        self.process.terminate()
        self.process.wait()
