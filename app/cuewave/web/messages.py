"""Reading and writing the JSON that the runner speaks, within the stated limits."""

import gzip
import re
from typing import Any, TypeVar

import orjson
from flask import Response, request
from pydantic import BaseModel, ValidationError

from cuewave.errors import Refusal

MAX_BODY_BYTES = 2**20
MAX_NESTING = 32
_WORTH_COMPRESSING_BYTES = 2000
# An escaped backslash, a whole surrogate pair, or (in the group) half of one.
_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)

M = TypeVar("M", bound=BaseModel)


def read_message(model: type[M]) -> M:
    request.max_content_length = MAX_BODY_BYTES
    return parse_message(model, request.get_data())


def parse_message(model: type[M], body: bytes) -> M:
    try:
        value = _loads(body)
    except orjson.JSONDecodeError as error:
        raise Refusal(f"The body is not JSON that can be read: {error.msg}.") from None
    if body.count(b"{") + body.count(b"[") > MAX_NESTING and _nests_too_deeply(value):
        raise Refusal(f"The body nests more than {MAX_NESTING} levels deep.")
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))[:100] or "the body"
        raise Refusal(f"{place}: {problem['msg']}.") from None


def _loads(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        # Pasted or shortened text can hold half an emoji, which must not cost the answer.
        return orjson.loads(_ESCAPES.sub(lambda found: rb"\ufffd" if found[1] else found[0], body))


def _nests_too_deeply(value: Any) -> bool:
    level = [value] if type(value) in (dict, list) else []
    for _ in range(MAX_NESTING):
        children = (c for each in level for c in (each.values() if type(each) is dict else each))
        level = [child for child in children if type(child) in (dict, list)]
        if not level:
            return False
    return True


def reply(value: Any, status: int = 200) -> Response:
    body = orjson.dumps(value, default=BaseModel.model_dump)
    return compressed(Response(body, status, content_type="application/json"))


def compressed(response: Response) -> Response:
    if len(response.data) > _WORTH_COMPRESSING_BYTES and request.accept_encodings["gzip"]:
        response.data = gzip.compress(response.data, compresslevel=1)
        response.content_encoding = "gzip"
    return response
