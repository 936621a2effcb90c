"""`glasslog verify FILE`, start to exit, beside the bare Ed25519 checks of the same entries."""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from benchmarks.timing import seconds
from glasslog.ledger.entry import DOMAIN
from tests.rigs.chain import parse_lines
from tests.rigs.ledgers import SIGNER, write_chain
from tests.rigs.served import run_glasslog


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    length = parser.parse_args().entries
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(SIGNER.public_key))

    def bare():
        for signature, message in signed:
            key.verify(signature, message)

    def verify():
        assert run_glasslog(folder, "verify", file).stdout.startswith("VALID")

    with tempfile.TemporaryDirectory() as folder:
        file = write_chain(Path(folder, "ledger.jsonl"), length)
        signed = [
            (bytes.fromhex(entry["sig"]), DOMAIN + bytes.fromhex(entry["hash"]))
            for entry in parse_lines(file.read_text())
        ]
        peer, ours = map(
            median, zip(*((seconds(bare), seconds(verify)) for _ in range(3)), strict=True)
        )
    print(
        f"Verifying {length:,} entries: {ours:.1f} s, beside {peer:.1f} s of bare Ed25519: "
        f"{ours / peer:.2f} (target 2 or less)"
    )


if __name__ == "__main__":
    main()
