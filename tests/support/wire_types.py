"""Writes the browser's types from the pydantic models: `python -m tests.support.wire_types`.

A plugin folder's wire.ts has the kinds of trial and the figures whose names begin with the
folder's. static/src/protocol.ts has the calls, and every model that two folders need.
"""

import json
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from cuewave.conduct.sessions import messages
from cuewave.parts.base import Show
from cuewave.parts.registry import part_types
from cuewave.parts.screens import Figure

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "static/src"
BANNER = (
    "// Generated from the pydantic models by `python -m tests.support.wire_types`. Don't edit."
)

CALLS = {
    "enter": (messages.EnterRequest, [messages.Credentials, messages.EndingReply]),
    "next": (messages.Credentials, [messages.Step, messages.EndingReply]),
    "save": (messages.Save, [messages.SaveReply]),
    "withdraw": (messages.WithdrawRequest, [messages.EndingReply]),
}
MARKUP = """\
/** HTML that the server made from a study's text. It comes as `NAME_html`, beside `NAME`. */
export type Markup = string;"""
PARAMETER_TYPES = {"string": "STRING", "integer": "INT", "number": "FLOAT", "boolean": "BOOL"}


class _Schemas(GenerateJsonSchema):
    def field_title_should_be_set(self, schema):
        """Each title would become a type of its own."""
        return False

    def sort(self, value, parent_key=None):
        return value


def _folder(name):
    folders = (SOURCE / "plugins" / each for each in (name, name.split("-")[0]))
    return next(folder for folder in folders if folder.is_dir())


def _built_in():
    """By plugin folder, its kinds of trial and its figures."""
    part_types()
    shows, figures = defaultdict(list), defaultdict(list)
    for kind, show in sorted(Show.by_kind.items()):
        if show.__module__.startswith("cuewave."):
            shows[_folder(kind)].append(show)
    for figure in Figure.__subclasses__():
        if figure.__module__.startswith("cuewave."):
            figures[_folder(get_args(figure.model_fields["name"].annotation)[0])].append(figure)
    return shows, figures


def _name(model):
    return model.model_config.get("title") or model.__name__


def _definitions(models):
    """The schemas of these models and all that they hold, as the browser meets them."""
    inputs = [(model, "validation") for model in models]
    found = models_json_schema(inputs, schema_generator=_Schemas)[1]["$defs"]
    for name, schema in found.items():
        fields = schema["properties"]
        # The runner adds it, so no plugin gives it.
        fields.pop("duration_ms", None)
        for field, each in list(fields.items()):
            if each.pop("html", None):
                is_list = each["type"] == "array"
                fields[f"{field}_html"] = {
                    "tsType": "Markup" + "[]" * is_list,
                    "type": each["type"],
                }
        # jsPsych fills in a trial's defaults. Elsewhere, only what may be None can be left out.
        is_show = any(issubclass(model, Show) and model.__name__ == name for model in models)
        schema["required"] = [
            f for f in fields if is_show or fields[f].get("default", 0) is not None
        ]
        # An open type would let a misspelt field pass.
        schema["additionalProperties"] = name == Figure.__name__
    return found


def _parameters(schema):
    """As jsPsych's `info.parameters` and `info.data` have them."""
    entries = []
    for name, field in schema["properties"].items():
        options = [each for each in field.get("anyOf", [field]) if each.get("type") != "null"]
        kind = options[0].get("type") if len(options) == 1 else None
        said = f"type: ParameterType.{PARAMETER_TYPES.get(kind, 'OBJECT')}"
        if kind == "array":
            said = "type: ParameterType.COMPLEX, array: true"
        if "default" in field:
            said += f", default: {json.dumps(field['default'])}"
        entries.append(f"{name}: {{ {said} }}")
    return "{\n" + ",\n".join(entries) + "}"


def _data_name(response_name):
    return f"{response_name.removesuffix('Response').upper()}_DATA"


def _kind(show, definitions, shared):
    """What `screenPlugin` takes."""
    name, response = show.__name__, show.response.__name__
    data = _parameters(definitions[response])
    if response in shared and definitions[response]["properties"]:
        data = _data_name(response)
    constant = show.kind.upper().replace("-", "_")
    return f"""export const {constant}: TrialKind<{name}, {response}> = {{
        name: "{show.kind}", version: "1.0.0",
        parameters: {_parameters(definitions[name])}, data: {data} }};"""


def _calls():
    for call, (request, replies) in CALLS.items():
        for side, models in (("Request", [request]), ("Reply", replies)):
            if (union := " | ".join(map(_name, models))) != call.title() + side:
                yield f"export type {call.title()}{side} = {union};"


def _run(program, *arguments, text=None):
    command = [ROOT / "node_modules/.bin" / program, *arguments]
    options = {"cwd": ROOT, "encoding": "utf-8", "check": True, "timeout": 120}
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, **options).stdout


def _declarations(definitions):
    """By name, each model's TypeScript. json2ts takes a folder, with a file for each."""
    named = {name: {"tsType": schema["title"]} for name, schema in definitions.items()}

    def by_name(node):
        return named[node.pop("$ref").split("/")[-1]] | node if "$ref" in node else node

    with TemporaryDirectory() as schemas, TemporaryDirectory() as types:
        for name, schema in definitions.items():
            alone = json.loads(json.dumps(schema), object_hook=by_name)
            Path(schemas, f"{name}.json").write_text(json.dumps(alone), "utf-8")
        options = ("--bannerComment=", "--ignoreMinAndMaxItems", "--no-format")
        _run("json2ts", "--input", schemas, "--output", types, *options)
        return {n: _as_alias(Path(types, f"{n}.d.ts").read_text("utf-8")) for n in definitions}


def _as_alias(declaration):
    """Unlike an interface, a type can be passed as the record that the queue takes."""
    declaration = re.sub(r"export interface (\w+)", r"export type \1 =", declaration)
    declaration = re.sub(r"= \{\s*\}", "= Record<string, never>", declaration)
    return re.sub(r"/\*\*\n\s*\* (.*)\n\s*\*/", r"/** \1 */", declaration)


def _tidy(path, *blocks):
    """Biome also drops the imports that this file does not use."""
    text = "\n\n".join(blocks)
    fixes = ("--write", "--unsafe", "--only=correctness/noUnusedImports")
    text = _run("biome", "lint", *fixes, f"--stdin-file-path={path}", text=text)
    return f"{BANNER}\n\n" + _run(
        "biome", "check", "--write", f"--stdin-file-path={path}", text=text
    )


def files():
    shows, figures = _built_in()
    needs = {
        folder: _definitions([*kinds, *(show.response for show in kinds), *figures[folder]])
        for folder, kinds in shows.items()
    }
    calls = _definitions(
        [model for request, replies in CALLS.values() for model in (request, *replies)]
    )
    definitions = calls | {name: each for found in needs.values() for name, each in found.items()}
    uses = Counter(name for found in needs.values() for name in found)
    shared = [*calls, *sorted(name for name, count in uses.items() if count > 1)]
    responses = {show.response.__name__ for kinds in shows.values() for show in kinds}
    data = {
        _data_name(name): _parameters(definitions[name])
        for name in shared
        if name in responses and definitions[name]["properties"]
    }
    declarations = _declarations(definitions)

    jspsych = 'import { ParameterType } from "jspsych";'
    protocol = SOURCE / "protocol.ts"
    about = "\n".join(f"// {line}" for line in messages.__doc__.splitlines())
    constants = (f"export const {name} = {each} as const;" for name, each in data.items())
    blocks = {
        protocol: (
            about,
            jspsych,
            "\n".join(_calls()),
            MARKUP,
            *map(declarations.get, shared),
            *constants,
        )
    }
    names = ", ".join([*data, "type Markup", *(f"type {definitions[n]['title']}" for n in shared)])
    imports = f"""{jspsych}
        import {{ {names} }} from "../../protocol";
        import type {{ TrialKind }} from "../../runner/screen-plugin";"""
    for folder, own in needs.items():
        blocks[folder / "wire.ts"] = (
            imports,
            *(declarations[name] for name in sorted(own) if name not in shared),
            *(_kind(show, own, shared) for show in shows[folder]),
        )
    return {path: _tidy(path, *each) for path, each in blocks.items()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, "utf-8")
