"""The peer for `/_changes`: Flask with one Redis GET a request."""

import os

from flask import Flask, Response
from redis import Redis

app = Flask(__name__)
redis = Redis.from_url(os.environ["REDIS_URL"])


@app.get("/_changes")
def changes():
    return Response(redis.get("peer"), mimetype="application/json")
