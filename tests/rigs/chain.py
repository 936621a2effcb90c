"""A check of a chain, written from docs/ledger.md without the product's code."""

import hashlib
import json
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

VECTORS = json.loads((Path(__file__).parents[2] / "docs" / "ledger-vectors.json").read_text())


def canonical(value):
    # RFC 8785 comes to this for ASCII strings and small integers, and entries hold nothing else.
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def first_fault(entries):
    """`(seq, kind of fault)`, or None for a sound chain."""
    key, prev = None, "0" * 64
    for seq, entry in enumerate(entries, start=1):
        signed = {name: value for name, value in entry.items() if name not in ("hash", "sig")}
        digest = hashlib.sha256(canonical(signed).encode()).digest()
        if entry["seq"] != seq:
            return seq, "missing"
        if entry["hash"] != digest.hex():
            return seq, "altered"
        if entry["prev"] != prev:
            return seq, "bad link"
        key = key or bytes.fromhex(entry["payload"]["public_key"])
        try:
            message = b"glasslog-ledger-1\n" + digest
            Ed25519PublicKey.from_public_bytes(key).verify(bytes.fromhex(entry["sig"]), message)
        except InvalidSignature:
            return seq, "bad signature"
        if entry["key_id"] != hashlib.sha256(key).hexdigest():
            return seq, "bad signature"
        if entry["kind"] == "key":
            key = bytes.fromhex(entry["payload"]["public_key"])
        prev = entry["hash"]
    return None


def parse_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def written_out(case):
    """A vector's lines, and what it trusts. A number stands for that entry of the sound chain."""

    def line(each):
        return canonical(VECTORS["chain"][each - 1]) if isinstance(each, int) else each

    trust = {name: case[name] for name in ("keys", "hashes") if name in case}
    anchor = {"anchor": line(case["anchor"])} if "anchor" in case else {}
    return list(map(line, case["lines"])), trust | anchor
