from dataclasses import fields
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from gateway.access import OWNER
from gateway.console.api.endpoints import Api, Given, caller_of
from gateway.console.forms import Number
from gateway.console.visit import Visit
from gateway.rules import manage
from gateway.rules.terms import Terms
from gateway.store import outbox, rules, runs

api = Api()


class RuleTerms(Given):
    when: str = Field(default="", description="Such as `in 20m` or `workdays 08:30`")
    text: str = Field(default="", description="A reminder, sent as it is")
    prompt: str = Field(default="", description="Or a report: what the model is to do each time")
    title: str = ""
    timezone: str = ""
    late_limit: str = Field(default="", description="Such as `2h`")

    @property
    def terms(self) -> Terms:
        return Terms(**{field.name: getattr(self, field.name) for field in fields(Terms)})


class NewRule(RuleTerms):
    bot: str | None = None
    to: Literal["feishu", "wechat", "terminal"] | None = Field(default=None, description="By default, the last used")


class Numbered(Given):
    number: Number


class ChangedRule(RuleTerms, Numbered):
    """What is left empty stays as it is."""


class Rule(BaseModel):
    number: int
    bot: str
    chat: int
    maker: str
    kind: rules.Kind
    title: str | None = Field(description="Null, as is the body, for a member's rule")
    body: str | None
    schedule: str
    timezone: str
    next_due: datetime | None
    paused: bool


class Rules(BaseModel):
    rules: list[Rule]


class Run(BaseModel):
    due: datetime
    started: datetime | None
    outcome: runs.Outcome
    delivery: outbox.State | None
    tokens: int
    text: str


class Runs(BaseModel):
    runs: list[Run]


@api.on("GET", "/rules")
async def list_rules(visit: Visit, given: Given) -> Rules:
    """List everyone's rules that have runs left."""
    return Rules(rules=[_rule(rule) for rule in await manage.everyones(caller_of(visit))])


@api.on("POST", "/rules")
async def add_rule(visit: Visit, given: NewRule) -> Rule:
    """Schedule a reminder or a report for the owner's private chat."""
    return _rule(await manage.create(caller_of(visit, given.bot), given.terms, platform=given.to))


@api.on("PATCH", "/rules/{number}")
async def change_rule(visit: Visit, given: ChangedRule) -> Rule:
    """Change one of the owner's rules."""
    return _rule(await manage.change(caller_of(visit), given.number, given.terms))


@api.on("DELETE", "/rules/{number}")
async def delete_rule(visit: Visit, given: Numbered) -> Rule:
    """Delete a rule."""
    return _rule(await manage.delete(caller_of(visit), given.number))


@api.on("POST", "/rules/{number}/pause")
async def pause_rule(visit: Visit, given: Numbered) -> Rule:
    """Pause a rule."""
    return _rule(await manage.pause(caller_of(visit), given.number))


@api.on("POST", "/rules/{number}/resume")
async def resume_rule(visit: Visit, given: Numbered) -> Rule:
    """Resume a rule."""
    return _rule(await manage.resume(caller_of(visit), given.number))


@api.on("POST", "/rules/{number}/runs")
async def run_rule(visit: Visit, given: Numbered) -> Rule:
    """Start a trial run, which leaves the schedule as it is."""
    return _rule(await manage.run_now(caller_of(visit), given.number))


@api.on("GET", "/rules/{number}/runs")
async def list_runs(visit: Visit, given: Numbered) -> Runs:
    """List a rule's runs, newest first."""
    return Runs(runs=[Run.model_validate(vars(run)) for run in await manage.history(caller_of(visit), given.number)])


def _rule(rule: rules.Rule) -> Rule:
    private = {} if rule.person == OWNER else {"title": None, "body": None}
    return Rule.model_validate(
        vars(rule) | {"number": rule.id, "maker": rule.person, "timezone": rule.timezone.key} | private
    )
