"""Checks calls against Prolific's published OpenAPI description, so that the client and the
stand-in can't share a misreading. Its licence is not ours, so it is read where it lies."""

import os
import re
from functools import cache
from pathlib import Path

VARIABLE = "PROLIFIC_OPENAPI"
# Paging is described for few lists, and `_links` for none. Prolific's own client relies on both.
_PAGING_QUERY, _PAGING_REPLY = "page", "_links"


def published_description():
    path = os.environ.get(VARIABLE)
    return _load(path) if path else None


@cache
def _load(path):
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return Description(yaml.load(Path(path).read_bytes(), loader))


def _tighten(node):
    """A field that is not described counts as a misreading, though the description allows any."""
    if isinstance(node, dict):
        if node.get("type") == "object" and node.get("properties"):
            # `any_field` stands for the name of whichever field was wrong.
            node.setdefault("additionalProperties", node["properties"].get("any_field", False))
        # A range's bound is "one of" integer and number, which no whole number can be.
        if {"integer", "number"} <= {str(each.get("type")) for each in node.get("oneOf", ())}:
            node["anyOf"] = node.pop("oneOf")
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            _tighten(child)


class Description:
    def __init__(self, document):
        from openapi_schema_validator import OAS31Validator, oas31_format_checker

        _tighten(document)
        self._schemas = document["components"]["schemas"]
        root = {"components": {"schemas": self._schemas}}
        # Its "double" would refuse a whole number, which JSON does not tell apart.
        formats = type(oas31_format_checker)(formats=())
        formats.checkers["date-time"] = oas31_format_checker.checkers["date-time"]
        self._validator = OAS31Validator(root, format_checker=formats)
        literal_first = sorted(document["paths"].items(), key=lambda item: item[0].count("{"))
        self._paths = [(re.compile(re.sub(r"\{\w+\}", "[^/]+", p)), o) for p, o in literal_first]

    def violations(self, method, path, query, headers, body, reply):
        """`reply` is a status with its content, or None where the test chose the reply."""
        operations = next((each for pattern, each in self._paths if pattern.fullmatch(path)), {})
        if not (operation := operations.get(method.lower())):
            return [f"{method} {path} is not described"]
        found = [*self._in_request(operation, query, headers, body)]
        found += self._in_reply(operation, *reply) if reply else ()
        return [f"{method} {path}: {each}" for each in found]

    def _in_request(self, operation, query, headers, body):
        unread = {name: value for name, value in query.items() if name != _PAGING_QUERY}
        for parameter in operation.get("parameters", ()):
            name, schema = parameter["name"], self._resolved(parameter["schema"])
            if parameter["in"] == "header" and parameter["required"] and name not in headers:
                yield f"the header {name} is missing"
            if parameter["in"] != "query":
                continue
            if "oneOf" in schema:
                # An object in a query is sent as its fields.
                fields = {f for each in schema["oneOf"] for f in self._resolved(each)["properties"]}
                value = {field: unread.pop(field) for field in fields & unread.keys()} or None
            else:
                value = unread.pop(name, None)
            if value is not None:
                value = int(value) if schema.get("type") == "integer" else value
                yield from self._against(schema, value, f"the query's {name}")
            elif parameter["required"]:
                yield f"the query lacks {name}"
        yield from (f"the query's {name} is not described" for name in unread)
        if "requestBody" in operation:
            yield from self._against(_json_schema(operation["requestBody"]), body, "the request")
        elif body:
            yield "the request has a body"

    def _in_reply(self, operation, status, content):
        # 400 is the only error that is described, so the others are held to its shape.
        described = operation["responses"].get(str(min(status, 400)))
        if described is None:
            yield f"the status {status} is not described"
        elif status != 204:
            if isinstance(content, dict):
                content = {key: value for key, value in content.items() if key != _PAGING_REPLY}
            yield from self._against(_json_schema(described), content, "the reply")

    def _resolved(self, schema):
        return self._schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def _against(self, schema, value, what):
        for error in self._validator.descend(value, schema):
            yield f"{what}, at {error.json_path}: {error.message}"


def _json_schema(described):
    return described["content"]["application/json"]["schema"]
