"""A step's way to `/_activity` beside empty RQ jobs, and the hook beside a bare Python."""

import json
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import certifi
from redis import Redis
from rq import Queue
from werkzeug import Response

from benchmarks.timing import seconds
from glasslog_feed.activity import CACHE_SECONDS
from tests.rigs.narrated import AGENTS, START, bearer, lines, step
from tests.rigs.processes import eventually, running
from tests.rigs.redis_server import redis_server
from tests.rigs.repos import Repo
from tests.rigs.served import served_in_thread, serving, write_config

ROUNDS = 60
JOBS = 1_000
STEPS = 20_000
BATCH = 500
SAMPLES = Path(__file__).parents[1] / "tests" / "data" / "steps" / "steps.jsonl"
PROGRAMS = Path(sys.executable).parent


def run_jobs(queue, count=1):
    jobs = [queue.enqueue("os.getpid") for _ in range(count)]
    eventually(lambda: jobs[-1].is_finished, pause=0.001)


def send(served, reports):
    url = f"{served.agent_env()['GLASSLOG_URL']}/steps/demo"
    served.http.post(url, lines(*reports), headers=bearer()).raise_for_status()


def await_step(served, number):
    """Steps are told apart by their duration."""

    def shown():
        return [s["duration_ms"] for s in served.get("/_activity").json()["wire"][-1:]] == [number]

    eventually(shown, pause=0.002)


def latency(served, queue):
    def one_step(number):
        send(served, [step(duration_ms=number)])
        await_step(served, number)

    jobs, steps = [], []
    for number in range(ROUNDS):
        jobs.append(seconds(run_jobs, queue))
        # The step may come at any point of the cache's life.
        served.get("/_activity")
        time.sleep(random.Random(number).uniform(0, CACHE_SECONDS))
        steps.append(seconds(one_step, number))
        time.sleep(CACHE_SECONDS)
    allowed = 3 * median(jobs) + CACHE_SECONDS
    print(f"empty RQ job, round trip        {median(jobs) * 1000:8.1f} ms")
    for name, taken in (
        ("median", median(steps)),
        ("95th percentile", sorted(steps)[-ROUNDS // 20 - 1]),
    ):
        print(
            f"step to visible, {name:15}{taken * 1000:8.1f} ms  "
            f"{taken / allowed:.2f} of 3 round trips plus the cache time (target 1 or less)"
        )


def throughput(served, queue):
    samples = [json.loads(row)["step"] for row in SAMPLES.read_text("utf-8").splitlines()]
    reports = [samples[n % len(samples)] | {"id": n, "duration_ms": n} for n in range(STEPS)]

    def batches():
        for start in range(0, STEPS, BATCH):
            send(served, reports[start : start + BATCH])
        await_step(served, STEPS - 1)

    jobs, steps = JOBS / seconds(run_jobs, queue, JOBS), STEPS / seconds(batches)
    print(f"empty RQ jobs                   {jobs:8,.0f} /s")
    print(
        f"steps in batches of {BATCH}         {steps:8,.0f} /s  "
        f"{steps / jobs:.1f} times (target 10 or more)"
    )


def hook(served, folder):
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}

    def run(env, *command):
        env = os.environ | served.agent_env() | env
        subprocess.run(command, input=json.dumps(event), text=True, env=env, check=True)

    bare, hooked, secure = [], [], []
    with served_in_thread(Response(status=202), tls=folder) as url:
        # The system's certificates too, since reading them is most of the cost.
        trusted = Path(certifi.where()).read_bytes() + (folder / "cert.pem").read_bytes()
        (folder / "trusted.pem").write_bytes(trusted)
        tls = {"GLASSLOG_URL": url, "SSL_CERT_FILE": str(folder / "trusted.pem")}
        for _ in range(ROUNDS):
            bare.append(seconds(run, {}, sys.executable, "-c", "pass"))
            secure.append(seconds(run, tls, PROGRAMS / "glasslog", "hook"))
            hooked.append(seconds(run, {}, PROGRAMS / "glasslog", "hook"))
            time.sleep(0.05)
    assert served.get("/_activity").json()["wire"][-1]["target"] == "ls"
    print(f"python -c pass                  {median(bare) * 1000:8.1f} ms")
    for name, taken in (("HTTP", hooked), ("HTTPS", secure)):
        print(
            f"glasslog hook to exit, {name:9}{median(taken) * 1000:8.1f} ms  "
            f"{median(taken) / median(bare):.1f} times (target 4 or less)"
        )


def main():
    logging.disable()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        repo = Repo(folder / "site.git")
        paths = SAMPLES.with_name("steps-repo.txt").read_text("utf-8").splitlines()
        tip = repo.commit(dict.fromkeys(paths, ""))
        site = {"repo": repo.path, "poll_seconds": 3600, "disclose": ["**"], "agents": AGENTS}
        write_config(folder, {"demo": site})
        url = stack.enter_context(redis_server())
        worker = [
            PROGRAMS / "rq",
            "worker",
            "--quiet",
            "--worker-class=rq.SimpleWorker",
            "--url",
            url,
        ]
        stack.enter_context(running(worker))
        served, queue = stack.enter_context(serving(folder)), Queue(connection=Redis.from_url(url))
        served.wait_until_listed(tip)
        send(served, [START])
        run_jobs(queue)
        latency(served, queue)
        hook(served, folder)
        throughput(served, queue)


if __name__ == "__main__":
    main()
