import hashlib
import os
import subprocess
from itertools import count
from typing import NamedTuple

GIT_ENV = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}


class Link(NamedTuple):
    target: str


class Submodule:
    pass


def lfs_pointer(content):
    oid = hashlib.sha256(content).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"


def _bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def _data(content):
    return b"data %d\n%s\n" % (len(_bytes(content)), _bytes(content))


def _change(path, content):
    quoted = b'"%s"' % b"".join(b"\\%03o" % byte for byte in _bytes(path))
    if content is None:
        return b"D %s\n" % quoted
    if isinstance(content, Submodule):
        return b"M 160000 %s %s\n" % (b"1" * 40, quoted)
    if isinstance(content, Link):
        return b"M 120000 inline %s\n%s" % (quoted, _data(content.target))
    return b"M 100644 inline %s\n%s" % (quoted, _data(content))


class Repo:
    """A bare repository, written with `git fast-import` so that any name and byte is possible."""

    def __init__(self, path):
        self.path = path
        self._clock = count(1_700_000_000, 60)
        path.mkdir(parents=True)
        self.git("init", "--bare", "--quiet", "--initial-branch=main")

    def git(self, *arguments, stdin=None, env=None, stderr=None):
        env = os.environ | GIT_ENV | (env or {})
        command = ["git", "-C", self.path, *arguments]
        return (
            subprocess.check_output(command, input=stdin, env=env, stderr=stderr).decode().strip()
        )

    def tip(self, branch="main"):
        return self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}") or None

    def commit(
        self,
        files,
        message="Update",
        *,
        author="Alice <alice@example.test>",
        branch="main",
        parents=None,
        time=None,
        encoding=None,
    ):
        """`files` maps paths to content, or to None to delete."""
        if parents is None:
            parents = filter(None, [self.tip(branch)])
        identity = b"%s %d +0000\n" % (_bytes(author), time or next(self._clock))
        stream = [f"commit refs/heads/{branch}\n".encode()]
        stream += [b"author " + identity, b"committer " + identity]
        stream += [f"encoding {encoding}\n".encode()] if encoding else []
        stream += [_data(message)]
        stream += [f"{'merge' if n else 'from'} {p}\n".encode() for n, p in enumerate(parents)]
        stream += [_change(path, content) for path, content in files.items()]
        self.git("fast-import", "--quiet", "--force", stdin=b"".join(stream))
        return self.tip(branch)

    def reset(self, commit, branch="main"):
        self.git("update-ref", f"refs/heads/{branch}", commit)
