"""Holds requests, responses and webhooks to GitHub's own OpenAPI description.

Each check raises Violation. Without the description they fail, unless TEST_WITHOUT_OPENAPI=1.
"""

import json
import os
import re
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft4Validator
from jsonschema.exceptions import best_match

DESCRIPTION = (
    Path(__file__).parent.parent
    / "node/node_modules/@octokit/openapi/generated/api.github.com.json"
)
SWITCH = "TEST_WITHOUT_OPENAPI"
MAY_HOLD_SLASHES = ("path", "ref", "basehead")
# The description's list of issue events has no member for `merged`, `closed` or `reopened`.
EVENT_LISTS = {"issues/list-events": "#/components/schemas/issue-event"}


class Violation(AssertionError):
    pass


def is_switched_off():
    return os.environ.get(SWITCH) == "1"


def _throw(violation):
    raise violation


def watch(hub, *, requests=True, responses=False, report=_throw):
    """Checks each exchange of a stand-in, and hands each Violation to `report`.

    By default the stand-in raises the first of them when it is closed.
    """
    if is_switched_off():
        return
    _require_description()
    _description()  # now, or the first request waits for it

    def check(it):
        try:
            if requests:
                check_request(it.method, it.path, it.query, it.body)
            if responses and not it.faulted:
                check_response(it.method, it.path, it.status, it.response)
        except Violation as violation:
            report(violation)

    hub.on_request.append(check)


def check_request(method, path, query=None, body=None):
    operation, what = _operation(method, path), f"{method} {path}"
    parameters = [_follow(parameter) for parameter in operation.get("parameters", [])]
    allowed = {it["name"]: _follow(it["schema"]) for it in parameters if it["in"] == "query"}
    for name, value in (query or {}).items():
        if name not in allowed:
            raise Violation(f"{what}: there is no query parameter `{name}`")
        _validate(allowed[name], _typed(value, allowed[name]), f"{what}?{name}")
    expected = operation.get("requestBody")
    if expected is None:
        if body:
            raise Violation(f"{what}: it takes no body")
    elif body is not None or expected.get("required"):
        _validate(_json_schema(expected), body, what)
        _refuse_unknown_keys(_json_schema(expected), body, what)


def check_response(method, path, status, body=None):
    """The description omits many errors and 304s, so only a success has to be listed."""
    operation, what = _operation(method, path), f"{status} to {method} {path}"
    listed = operation["responses"].get(str(status))
    if listed is None:
        if status < 300:
            raise Violation(f"{what}: that status is not listed")
    elif status == 200 and operation["operationId"] in EVENT_LISTS:
        for event in body:
            _validate(_follow({"$ref": EVENT_LISTS[operation["operationId"]]}), event, what)
    elif (schema := _json_schema(listed)) and not isinstance(body, bytes):
        _validate(schema, body, what)


def check_webhook(event, payload):
    key = "-".join(filter(None, [event, payload.get("action")])).replace("_", "-")
    webhook = _description()["x-webhooks"].get(key)
    if webhook is None:
        raise Violation(f"there is no webhook {key}")
    _validate(_json_schema(webhook["post"]["requestBody"]), payload, key)


def _require_description():
    if not DESCRIPTION.is_file():
        pytest.fail(
            "GitHub's OpenAPI description is not installed, so no request can be validated. "
            "Install Node.js 20+ and npm, then run `make test`, or `npm ci --ignore-scripts` in "
            f"tests/node. To test without that validation, set {SWITCH}=1.",
            pytrace=False,
        )


@cache
def _description():
    _require_description()
    description = json.loads(DESCRIPTION.read_bytes())
    # As published, an installation's account has to be a user and an enterprise at once.
    account = description["components"]["schemas"]["installation"]["properties"]["account"]
    account["anyOf"] = account.pop("allOf")
    return description


@cache
def _templates(method):
    """Those with the most literal characters first, since several can match."""

    def pattern(part):
        if not part.startswith("{"):
            return re.escape(part)
        return ".+" if part[1:-1] in MAY_HOLD_SLASHES else "[^/]+"

    paths = _description()["paths"]
    ordered = sorted(paths, key=lambda template: -len(re.sub(r"\{.*?\}", "", template)))
    return [
        (
            re.compile("".join(map(pattern, re.split(r"(\{.*?\})", template)))),
            paths[template][method],
        )
        for template in ordered
        if method in paths[template]
    ]


def _operation(method, path):
    for pattern, operation in _templates(method.lower()):
        if pattern.fullmatch(path):
            return operation
    raise Violation(f"{method} {path}: there is no such operation")


def _follow(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = _description()["components"][kind][name]
    return node


def _json_schema(holder):
    return _follow(holder).get("content", {}).get("application/json", {}).get("schema")


def _typed(text, schema):
    """A query holds only text, where the description speaks of numbers and booleans."""
    if schema.get("type") == "integer" and text.isdecimal():
        return int(text)
    return (
        {"true": True, "false": False}.get(text, text) if schema.get("type") == "boolean" else text
    )


_plain_schemas = {}


def _plain(schema):
    """JSON Schema for an OpenAPI schema: references inlined, and `nullable` spelt out."""
    schema = _follow(schema)
    if id(schema) not in _plain_schemas:
        plain = dict(schema)
        nullable = schema.get("nullable") is True
        _plain_schemas[id(schema)] = {"anyOf": [{"type": "null"}, plain]} if nullable else plain
        if "workflow_dispatch" in schema.get("enum", []):
            # Some lists of the events that an App can hear are older than merge queues.
            plain["enum"] = [*schema["enum"], "merge_group"]
        if "properties" in schema:
            plain["properties"] = {name: _plain(it) for name, it in schema["properties"].items()}
        for keyword in schema.keys() & {"allOf", "anyOf", "oneOf"}:
            plain[keyword] = [_plain(it) for it in schema[keyword]]
        for keyword in schema.keys() & {"items", "additionalProperties", "not"}:
            if isinstance(schema[keyword], dict):
                plain[keyword] = _plain(schema[keyword])
    return _plain_schemas[id(schema)]


def _validate(schema, value, what):
    error = best_match(Draft4Validator(_plain(schema)).iter_errors(value))
    if error is not None:
        raise Violation(f"{what}: at {error.json_path}, {error.message[-300:]}")


def _refuse_unknown_keys(schema, value, what):
    """GitHub ignores a misspelt optional key, and so does its description."""
    schema = _follow(schema)
    if isinstance(value, list) and "items" in schema:
        for item in value:
            _refuse_unknown_keys(schema["items"], item, what)
    elif isinstance(value, dict) and schema.get("properties"):
        for name, item in value.items():
            if name not in schema["properties"]:
                raise Violation(f"{what}: there is no field `{name}`")
            _refuse_unknown_keys(schema["properties"][name], item, what)
