import hmac
import json
from uuid import uuid4

SECRET = "fixture-webhook-secret"
ZERO = "0" * 40


def sign(body, secret=SECRET):
    return hmac.new(secret.encode(), body, "sha256").hexdigest()


def github_headers(body, event="push", secret=SECRET):
    return {
        "Content-Type": "application/json",
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": str(uuid4()),
        "X-Hub-Signature-256": f"sha256={sign(body, secret)}",
    }


def push_body(before, after, pusher="alice", branch="main", **fields):
    push = {"ref": f"refs/heads/{branch}", "before": before, "after": after}
    return json.dumps(push | {"pusher": {"name": pusher}} | fields).encode()
