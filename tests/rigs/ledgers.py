from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from glasslog.ledger.entry import NO_ENTRY, Signer
from glasslog.ledger.payloads import Key, Version

SIGNER = Signer(Ed25519PrivateKey.from_private_bytes(b"\1" * 32))


def long_chain(length):
    """Entries of the usual size, which name objects that do not exist."""
    payload, prev = Key(version=0, key_id=SIGNER.key_id, public_key=SIGNER.public_key), NO_ENTRY
    for seq in range(1, length + 1):
        entry = SIGNER.sign(payload, site="demo", seq=seq, ts=1_767_225_600 + seq, prev=prev)
        yield entry
        prev = entry.hash
        names = dict.fromkeys(("manifest", "outline", "records", "policy"), prev)
        payload = Version(version=seq, commit=prev[:40], rewrote=False, **names)


def write_chain(file, length):
    file.write_bytes(b"".join(entry.encode() + b"\n" for entry in long_chain(length)))
    return file
