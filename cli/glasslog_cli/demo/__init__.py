"""`glasslog demo`: a sample repository, and a script that plays its agent."""

import secrets
from pathlib import Path
from tempfile import TemporaryDirectory

from glasslog.config import Config
from glasslog_cli.demo.script import AGENT, Script
from glasslog_cli.listening import PORT_OFFSETS, local_url
from glasslog_cli.serve import run_roles


def run_demo(bind: str, port: int) -> None:
    url, secret = local_url(bind, port), secrets.token_hex(32)
    hook = f"{local_url(bind, port + PORT_OFFSETS['webhook'])}/hooks/demo"
    with TemporaryDirectory(prefix="glasslog-demo-") as folder:
        script = Script(Path(folder, "repository"), hook, secret)
        site = {
            "repo": str(script.repository),
            "root": "content",
            "webhook_secret": secret,
            "poll_seconds": 5,
            "agents": {AGENT: {"accounts": [AGENT], "tags": {"blog": "#5aa7ff"}}},
        }
        config = Config.model_validate({"data_dir": Path(folder, "data"), "sites": {"demo": site}})
        greeting = (
            "\nThis is a demo. Its agent is scripted: no model runs, and nothing is kept.\n"
            f"  Site        {url}/\n"
            f"  Changes     {url}/_changes\n"
            f"  Repository  {script.repository} (commit to it yourself, if you like)\n"
            "Press Ctrl-C to stop.\n"
        )
        run_roles(config, bind, port, greeting, script.act_if_due)
