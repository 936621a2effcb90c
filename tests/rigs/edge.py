import os
import re

from tests.rigs.helm import CHART
from tests.rigs.processes import require


def nginx_command(folder, config):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "nginx.conf").write_text(config)
    # As root, its workers would become a user who cannot reach the folder.
    user = ["-g", "user root;"] if os.getuid() == 0 else []
    return [require("nginx"), "-e", "stderr", "-c", folder / "nginx.conf", *user]


def edge_config(folder, port, feed_port):
    """The chart's own, with only its folder and ports changed."""
    swaps = {
        "/tmp/": f"{folder}/",
        "0.0.0.0:8080": f"127.0.0.1:{port}",
        "127.0.0.1:8000": f"127.0.0.1:{feed_port}",
    }
    config = (CHART / "files" / "nginx.conf").read_text()
    return re.sub("|".join(map(re.escape, swaps)), lambda found: swaps[found[0]], config)
