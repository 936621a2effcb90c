"""A revert or a restore: one new commit by the operator, pushed or else proposed."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from pygit2 import Oid, Signature

from glasslog.commands import (
    Command,
    Drift,
    Outcome,
    RefusedCommandError,
    RestoreRequest,
    RevertRequest,
)
from glasslog.forge.base import PullRequest
from glasslog.git import GitError
from glasslog.ledger.chain import Ledger
from glasslog.ledger.payloads import Revert
from glasslog.repo.claims import claims_of
from glasslog.repo.remote import RemoteError
from glasslog.repo.repository import Repository
from glasslog.repo.source import Source
from glasslog_publisher.reverting.plan import plan_revert
from glasslog_publisher.writer import LedgerWriter, OvertakenError

_MOST_TRIES = 10
# How far back a commit is looked for that was pushed just before a crash.
_RECENT_COMMITS = 200
_PROTECTED = re.compile(r"protected|pre-receive hook declined|rule violations", re.IGNORECASE)


class _Proposal(NamedTuple):
    tree: Oid | None
    subject: str
    """Never the words of the change that it undoes, which may be private."""
    trailer: str
    overwrote: list[Drift]
    parents: list[str]


class GoingBack:
    def __init__(self, ledger: Ledger, writer: LedgerWriter, source: Source) -> None:
        self._ledger = ledger
        self._writer = writer
        self._source = source

    def go(self, command: Command, request: RevertRequest | RestoreRequest) -> Outcome:
        branch = self._fetched()
        for _ in range(_MOST_TRIES):
            if pushed := _made_by(command, branch):
                return self._record(command, branch, pushed, None, None)
            if isinstance(request, RevertRequest):
                proposal = _reverting(branch, request)
                if proposal.overwrote and not request.force:
                    detail = "Some of this has changed since. Forcing the revert overwrites that."
                    return Outcome(result="drift", detail=detail, drift=proposal.overwrote)
            else:
                proposal = self._restoring(branch, request.version)
            if not branch.differences(branch.commit(branch.tip).tree_id, proposal.tree):
                return Outcome(
                    result="already-at-target",
                    detail="It is like that already. Nothing was written.",
                )
            author = Signature(command.operator, command.email, command.issued, 0)
            commit = branch.put_commit(proposal.tree, author, _message(command, proposal))
            try:
                self._source.remote.push(branch.path, commit, self._branch_name(), branch.tip)
                return self._record(command, branch, commit, proposal, None)
            except GitError as error:
                refusal = str(error)
            tip, branch = branch.tip, self._fetched()
            if branch.tip == tip:
                pull = self._propose(command, branch, commit, proposal, refusal)
                return self._record(command, branch, commit, proposal, pull)
        raise RemoteError("The branch keeps moving. Try again.")

    def _fetched(self) -> Repository:
        live = self._writer.state.live
        self._source.fetch([], live.commit if live else None, poll=True)
        return Repository(self._source.clone.path)

    def _branch_name(self) -> str:
        if not self._source.branch:
            raise RefusedCommandError("The repository's HEAD is not a branch. Set `branch`.")
        return self._source.branch

    def _restoring(self, branch: Repository, version: int) -> _Proposal:
        if version > self._writer.state.version:
            raise RefusedCommandError(f"There is no version {version}.", "not-found")
        commit = self._ledger.made(self._writer.state, version).commit
        if not branch.has_commit(commit):
            # A forge keeps a commit for a while after a force push.
            with suppress(GitError):
                self._source.remote.fetch(branch.path, commit, lambda progress: None)
        if not branch.has_commit(commit):
            raise RefusedCommandError(
                f"The repository no longer has {commit[:7]}. Pin the version instead."
            )
        tree = branch.commit(commit).tree_id
        return _Proposal(
            tree, f"Restore version {version}", f"Glasslog-Restores: {version}", [], []
        )

    def _propose(
        self, command: Command, branch: Repository, commit: str, proposal: _Proposal, refusal: str
    ) -> PullRequest:
        forge, head = self._source.forge, f"glasslog/{command.request.action}-{command.id[-12:]}"
        if "checked out" in refusal:
            raise RemoteError(
                "git does not let a commit be pushed to a branch that is checked out. Undo it in "
                "that checkout with git, or serve its remote or a bare repository."
            )
        if not _PROTECTED.search(refusal):
            raise RemoteError(f"Cannot push; may the credential write? git said: {refusal}")
        if forge is None:
            raise RemoteError(
                "The branch is protected. For a pull request, set `forge` and `token`."
            )
        try:
            if f"refs/heads/{head}" not in self._source.remote.refs():
                self._source.remote.push(branch.path, commit, head, "")
        except GitError as error:
            raise RemoteError(f"Cannot push even to a new branch. git said: {error}") from None
        trailers = "".join(f"    {line}\n" for line in _message(command, proposal).splitlines()[2:])
        body = f"Asked for by `{command.operator}` in Glasslog's console.\n\n{trailers}"
        return forge.open_pull_request(head, self._branch_name(), proposal.subject, body)

    def _record(
        self,
        command: Command,
        branch: Repository,
        commit: str,
        proposal: _Proposal | None,
        pull: PullRequest | None,
    ) -> Outcome:
        claims = claims_of(branch.commit(commit))
        reverts, restores = map(claims.trailer, ("glasslog-reverts", "glasslog-restores"))
        while command.id not in self._writer.state.commands:
            try:
                self._writer.append(
                    Revert(
                        version=self._writer.state.version,
                        command=command.id,
                        commit=commit,
                        reverts=reverts,
                        restores=int(restores) if restores else None,
                        overwrote=sum(key == "glasslog-overwrote" for key, _ in claims.trailers),
                        pull_request=pull.number if pull else None,
                    )
                )
            except OvertakenError:
                self._writer.read_head()
        parents = proposal.parents if proposal else []
        detail = (
            f"The branch is protected, so pull request #{pull.number} proposes it."
            if pull
            else f"Pushed {commit[:7]}."
        )
        if parents:
            detail += f" Its folder had been deleted, so these come back: {', '.join(parents)}."
        return Outcome(
            result="pull-request" if pull else "reverted" if reverts else "restored",
            detail=detail,
            commit=commit,
            url=pull.url if pull else None,
            overwrote=proposal.overwrote if proposal else [],
            parents=parents,
        )


def _reverting(branch: Repository, request: RevertRequest) -> _Proposal:
    commit = branch.resolve(request.commit)
    if not (commit and branch.tip_descends_from(commit)):
        raise RefusedCommandError(f"{request.commit} is no commit of the branch.", "not-found")
    changes, drift, parents = plan_revert(branch, commit)
    tree = branch.put_tree(branch.commit(branch.tip).tree_id, changes)
    return _Proposal(tree, f"Revert {commit[:7]}", f"Glasslog-Reverts: {commit}", drift, parents)


def _message(command: Command, proposal: _Proposal) -> str:
    overwrote = [
        f"Glasslog-Overwrote: {json.dumps(each.model_dump())}" for each in proposal.overwrote
    ]
    trailers = [proposal.trailer, *overwrote, f"Glasslog-Command: {command.id}"]
    return "\n".join([proposal.subject, "", *trailers, ""])


def _made_by(command: Command, branch: Repository) -> str | None:
    claims = {commit: claims_of(branch.commit(commit)) for commit in branch.log(_RECENT_COMMITS)}
    return next(
        (c for c, said in claims.items() if said.trailer("glasslog-command") == command.id), None
    )
