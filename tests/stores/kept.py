"""What the kept stores were written with."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

HOSTS = ("www.example.com", "old.example.com")
SITE = {
    "hosts": HOSTS,
    "disclose": ["notes/**"],
    "keep_days": 30,
    "agents": {"waldo": {"token": "waldo-token", "accounts": ["waldo-bot"]}},
}


def key(number):
    private = Ed25519PrivateKey.from_private_bytes(bytes([number]) * 32)
    return private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def answer(site, host, path):
    got = site.get(path, headers={"Host": host})
    headers = {name: got.headers[name] for name in ("Location", "X-Kept") if name in got.headers}
    body = got.get_json(silent=True) if got.status_code == 200 else None
    is_content = got.status_code == 200 or "Lost?" in got.text
    return {"status": got.status_code, **headers, "body": body or (is_content and got.text)}
