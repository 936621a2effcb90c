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

    def __init__(self, folder, port):
        self.ca_file = folder / "public.crt"
        self.endpoint = f"https://127.0.0.1:{port}"
        self.settings = KEYS | {"endpoint": self.endpoint, "ca_file": self.ca_file}

    def new_store(self):
        return f"s3://tests/{uuid4().hex}"


@contextmanager
def minio_server():
    program = require("minio")
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        make_certificate(folder / "public.crt", folder / "private.key")
        (folder / "data" / "tests").mkdir(parents=True)
        env = {
            "PATH": os.environ["PATH"],
            "HOME": name,
            "MINIO_ROOT_USER": KEYS["access_key_id"],
            "MINIO_ROOT_PASSWORD": KEYS["secret_access_key"],
            **dict.fromkeys(("MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"), "off"),
        }
        options = ["--quiet", "--certs-dir", folder, "--address", f"127.0.0.1:{port}"]
        with running(
            [program, "server", *options, folder / "data"], env=env, stdout=subprocess.DEVNULL
        ):
            server = Minio(folder, port)
            health = f"{server.endpoint}/minio/health/cluster"
            eventually(lambda: requests.get(health, verify=server.ca_file, timeout=5).ok, pause=0.1)
            yield server
