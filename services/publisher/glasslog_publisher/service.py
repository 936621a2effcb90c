"""The publisher's process: an RQ worker that hands each job to its site's lane."""

from functools import partial

from glasslog import git, jobs, worker
from glasslog.cache import connect
from glasslog.config import Config
from glasslog_publisher.keys import load_signer
from glasslog_publisher.lane import Lane
from glasslog_publisher.sync import SiteSync


def run(config: Config) -> None:
    redis = connect(config)
    git.git("version")
    signer = load_signer(config)
    lanes = {
        name: Lane(name, site.poll_seconds, partial(SiteSync, config, name, signer, redis))
        for name, site in config.sites.items()
    }
    try:
        for lane in lanes.values():
            lane.start()
        handlers = {jobs.SYNC: lambda site: lanes[site].wake()}
        worker.work(connect(config), jobs.PUBLISHER_QUEUE, handlers)
    finally:
        for lane in lanes.values():
            lane.retire()
        git.stop_all()
