"""A review's rows, waiting as one request."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import ClassVar

from pydantic import ConfigDict

from gateway.approvals.ask import Action
from gateway.caller import Caller
from gateway.errors import REFUSALS, explain
from gateway.store import requests, reviews
from gateway.store.requests import Request
from memory.review.baseline import Baseline
from memory.review.rows import Row


class Findings(Action):
    model_config = ConfigDict(defer_build=True)

    kind: ClassVar[str] = reviews.KIND
    lifetime: ClassVar[timedelta] = timedelta(days=14)  # Less than memory's history, which tells what was applied.

    at: datetime
    rows: tuple[Row, ...]
    """A row's number is its place here, from 1."""
    baseline: Baseline
    unchecked: tuple[str, ...]
    """What was left out and why, in the user's language."""
    report: str
    """Its path in the bot's directory. Empty if it could not be saved."""

    async def run(self, approver: Caller, request: Request, wording: str) -> str:
        from gateway.review import picking, telling

        # Unlike other requests, this one is accepted many times, and each time is another change.
        claimed = await approver.home.db.read(requests.get, request.id) or request
        approver = replace(approver, key=claimed.settled_by)
        try:
            picks = picking.picks_in(wording) if wording else "listed"
            return telling.applied(approver, await picking.apply(approver, request.id, picks))
        except REFUSALS as refusal:  # The rows stay open, whatever stood in the way this time.
            await approver.home.db.write(requests.set_state, request.id, "waiting")
            return explain(refusal, approver.words)
