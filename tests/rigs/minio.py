import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import requests

from tests.rigs.certificates import make_certificate
from tests.rigs.processes import eventually, free_port, require, running

KEYS = {"access_key_id": "fixture", "secret_access_key": "fixture-secret-key"}


class Minio:
    """Serves TLS with a certificate of its own. Always pass `settings`: without an endpoint and
    keys, obstore would look for a cloud."""

    def __init__(self, folder):
        port = free_port()
        self.ca_file = folder / "public.crt"
        self.endpoint = f"https://127.0.0.1:{port}"
        self.settings = KEYS | {"endpoint": self.endpoint, "ca_file": self.ca_file}
        (folder / "data" / "tests").mkdir(parents=True)
        make_certificate(self.ca_file, folder / "private.key")
        options = ["--quiet", "--certs-dir", folder, "--address", f"127.0.0.1:{port}"]
        self.command = [require("minio"), "server", *options, folder / "data"]
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "MINIO_ROOT_USER": KEYS["access_key_id"],
            "MINIO_ROOT_PASSWORD": KEYS["secret_access_key"],
            **dict.fromkeys(("MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"), "off"),
        }

    def is_ready(self):
        health = f"{self.endpoint}/minio/health/cluster"
        return requests.get(health, verify=self.ca_file, timeout=5).ok

    def new_store(self):
        return f"s3://tests/{uuid4().hex}"


@contextmanager
def minio_server():
    with tempfile.TemporaryDirectory() as folder:
        server = Minio(Path(folder))
        with running(server.command, env=server.env, stdout=subprocess.DEVNULL):
            eventually(server.is_ready, pause=0.1)
            yield server
