"""A repository behind git's own HTTP server, which can be made to hang."""

import os
import subprocess
from threading import Event

from werkzeug import Request, Response

from tests.rigs.repos import GIT_ENV, Repo


class Forge:
    def __init__(self, path):
        self.repo = Repo(path)
        self.repo.git("config", "http.receivepack", "true")
        self.repo.git("config", "core.logAllRefUpdates", "true")
        self.repo.git("config", "receive.autogc", "false")
        self.answering = Event()
        self.answering.set()
        self.sending = Event()
        """Set as new commits go out, and so just before a publish."""

    @Request.application
    def app(self, request):
        body = request.get_data()
        passed = ("REQUEST_METHOD", "PATH_INFO", "QUERY_STRING", "CONTENT_TYPE")
        passed += ("HTTP_GIT_PROTOCOL", "HTTP_CONTENT_ENCODING")
        env = {name: request.environ[name] for name in passed if name in request.environ}
        env |= {"GIT_PROJECT_ROOT": str(self.repo.path.parent), "GIT_HTTP_EXPORT_ALL": "1"}
        env |= {"CONTENT_LENGTH": str(len(body)), "PATH": os.environ["PATH"], **GIT_ENV}
        said = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        if b"PACK" in said.stdout:
            self.sending.set()
        # With the answer in hand, so that it is out of date when it arrives.
        self.answering.wait()
        head, _, content = said.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(content, headers.pop("Status", 200), headers)

    def tips(self):
        """Every commit that the branch has been at, in order."""
        log = (self.repo.path / "logs" / "refs" / "heads" / "main").read_text()
        return [line.split()[1] for line in log.splitlines()]

    def files(self, commit):
        """Their git ids, by path."""
        rows = (line.split() for line in self.repo.git("ls-tree", "-r", commit).splitlines())
        return {path: blob for _, _, blob, path in rows}
