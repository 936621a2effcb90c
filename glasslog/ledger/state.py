"""Entries folded into what is true now."""

from typing import Any

from glasslog.ledger.entry import NO_ENTRY, Entry
from glasslog.ledger.payloads import Key, Listing, Push, Run, Version, Withdraw
from glasslog.models import Model


class State(Model):
    seq: int = 0
    hash: str = NO_ENTRY
    keys: tuple[Key, ...] = ()
    live: Version | None = None
    records: str | None = None
    public: bool = False
    disclosure: str | None = None
    last_run: int = 0
    unrecorded_runs: tuple[int, ...] = ()
    """Those before `last_run` that had not ended when it did."""
    withdrawn_commits: frozenset[str] = frozenset()

    @property
    def version(self) -> int:
        return self.live.version if self.live else 0

    def after(self, entry: Entry) -> "State":
        update: dict[str, Any] = {"seq": entry.seq, "hash": entry.hash}
        match entry.kind:
            case Key.kind:
                update["keys"] = (*self.keys, Key.model_validate(entry.payload))
            case Version.kind:
                live = Version.model_validate(entry.payload)
                update |= {"live": live, "records": live.records}
            case Push.kind:
                update["records"] = Push.model_validate(entry.payload).records
            case Listing.kind:
                update |= Listing.model_validate(entry.payload).model_dump(exclude={"version"})
            case Withdraw.kind if commit := Withdraw.model_validate(entry.payload).commit:
                update["withdrawn_commits"] = self.withdrawn_commits | {commit}
            case Run.kind:
                run = Run.model_validate(entry.payload).run
                waiting = (*self.unrecorded_runs, *range(self.last_run + 1, run))
                update["unrecorded_runs"] = tuple(other for other in waiting if other != run)
                update["last_run"] = max(self.last_run, run)
        return self.model_copy(update=update)
