"""A keyring backend that second processes can share, in place of the desktop's."""

import json
import os
from pathlib import Path

from keyring.backend import KeyringBackend


class Keyring(KeyringBackend):
    priority = 1

    def _stored(self):
        path = Path(os.environ["TEST_KEYRING"])
        return json.loads(path.read_text()) if path.exists() else {}

    def get_password(self, service, username):
        return self._stored().get(f"{service} {username}")

    def delete_password(self, service, username):
        self.set_password(service, username, None)

    def set_password(self, service, username, password):
        Path(os.environ["TEST_KEYRING"]).write_text(json.dumps({**self._stored(), f"{service} {username}": password}))
