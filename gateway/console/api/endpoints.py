"""An endpoint is a function from one pydantic model to another. Parsing and the OpenAPI document follow from that."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any, Literal, get_type_hints

from aiohttp import web
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.json_schema import models_json_schema

from gateway.caller import Caller, owner_caller
from gateway.console.visit import Routes, Visit
from gateway.errors import Refused
from gateway.home import REDACTED
from gateway.store.outbox import key_for

PREFIX = "/api/v1"
VERSION = version("homing")

Method = Literal["GET", "POST", "PATCH", "DELETE"]
Function = Callable[[Visit, Any], Awaitable[BaseModel]]

_JSON_OBJECT = TypeAdapter(dict[str, object])


class Given(BaseModel):
    """The path's variables, with the query of a GET or DELETE, or else the body."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Refusal(BaseModel):
    code: str
    message: str


@dataclass(frozen=True)
class Endpoint:
    method: Method
    path: str
    function: Function
    given: type[Given]
    answer: type[BaseModel]

    @property
    def has_body(self) -> bool:
        return self.method in ("POST", "PATCH")


class Api(list[Endpoint]):
    def on(self, method: Method, path: str) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            hints = get_type_hints(function)
            self.append(Endpoint(method, PREFIX + path, function, hints["given"], hints["return"]))
            return function

        return add


def caller_of(visit: Visit, bot: str | None = None) -> Caller:
    """A request that is repeated with the same Idempotency-Key takes effect once."""
    caller, request = owner_caller(visit.home, bot, "api"), visit.request
    given = request.headers.get("Idempotency-Key")
    return replace(caller, key=key_for(request.method, request.path, given)) if given else caller


def served(endpoints: Sequence[Endpoint]) -> Routes:
    routes = Routes()
    for endpoint in endpoints:
        routes.on(endpoint.method, endpoint.path)(partial(_handle, endpoint))

    @routes.get(f"{PREFIX}/openapi.json")
    async def openapi(_: Visit) -> web.Response:
        return web.json_response(_document(endpoints))

    return routes


async def _handle(endpoint: Endpoint, visit: Visit) -> web.Response:
    request = visit.request
    try:
        sent = _JSON_OBJECT.validate_json(await request.read() or b"{}") if endpoint.has_body else request.query
        given = endpoint.given.model_validate({**sent, **visit.path})
    except web.HTTPRequestEntityTooLarge:
        raise Refused("console.too_large", megabytes=request.client_max_size / 2**20) from None
    except ValidationError as error:
        first = error.errors()[0]
        raise Refused(
            "console.bad_field", field=".".join(map(str, first["loc"])) or "body", cause=first["msg"]
        ) from None
    answer = (await endpoint.function(visit, given)).model_dump_json()
    for secret in visit.home.secrets:  # A stored key may have been typed into a memory file or a rule.
        answer = answer.replace(json.dumps(secret, ensure_ascii=False)[1:-1], REDACTED)
    return web.json_response(text=answer)


def _document(endpoints: Sequence[Endpoint]) -> dict[str, object]:
    answers: list[type[BaseModel]] = [Refusal, *(endpoint.answer for endpoint in endpoints)]
    _, schemas = models_json_schema(
        [(each, "serialization") for each in answers], ref_template="#/components/schemas/{model}"
    )
    paths: dict[str, dict[str, object]] = {}
    for endpoint in endpoints:
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Homing", "version": VERSION},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas["$defs"], "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(endpoint: Endpoint) -> dict[str, object]:
    def response(description: str, model: type[BaseModel]) -> dict[str, object]:
        schema = {"$ref": f"#/components/schemas/{model.__name__}"}
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    schema = endpoint.given.model_json_schema()
    fields, in_path = schema["properties"], re.findall(r"\{(\w+)\}", endpoint.path)
    parameters = [{"name": name, "in": "path", "required": True, "schema": fields.pop(name)} for name in in_path]
    schema["required"] = [name for name in schema.get("required", ()) if name in fields]
    operation: dict[str, object] = {
        "operationId": endpoint.function.__name__,
        "summary": endpoint.function.__doc__,
        "parameters": parameters,
        "responses": {
            "200": response("Done", endpoint.answer),
            "401": {"description": "The token is missing or wrong"},
            "422": response("Refused, and nothing was changed", Refusal),
        },
    }
    if endpoint.has_body:
        operation["requestBody"] = {"content": {"application/json": {"schema": schema}}}
    else:
        parameters += [
            {"name": n, "in": "query", "required": n in schema["required"], "schema": s} for n, s in fields.items()
        ]
    return operation
