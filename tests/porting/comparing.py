"""Whether the exports hold jsPsych's data and the script's saves, as the manual says they do."""

import json
import re
from urllib.parse import parse_qsl

FORMULA = re.compile(r"['\s]*[=+@\t\r-]")
FORM = re.compile(r'[^\s=&"{]+=[^\n"]*')


def differences(own_rows, exported, our_columns):
    """`our_columns` are those that the table has when it is empty."""
    found = []
    if len(own_rows) != len(exported):
        found.append(f"jsPsych has {len(own_rows)} rows, and the export {len(exported)}")
    fields = {field for row in own_rows for field in row}
    for number, (own, row) in enumerate(zip(own_rows, exported, strict=False), 1):
        expected = {_column(field, fields, our_columns): value for field, value in own.items()}
        for column in sorted({*expected, *row} - {*our_columns}):
            value, cell = expected.get(column), row.get(column)
            if cell is None or not _shows(cell, value):
                found.append(f"row {number}, {column}: {value!r:.80} was exported as {cell!r:.80}")
    return found


def lost_saves(sent, files):
    """Those that no file holds. Only letters and digits are compared, as quoting may differ."""
    kept = [_letters(text) for text in files]
    return [
        f"{body!r:.120} is in no saved file"
        for body in dict.fromkeys(sent)
        if not any(each in text for each in map(_letters, _readings(body)) for text in kept)
    ]


def _readings(body):
    """As it was sent, decoded, and without the fields that only say where it should go."""
    try:
        value = json.loads(body)
    except ValueError:
        value = dict(parse_qsl(body, keep_blank_values=True)) if FORM.fullmatch(body) else body
    yield body
    yield value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict):
        for name in value.keys() & {"data", "filedata", "value"}:
            if isinstance(value[name], str) and value[name]:
                yield value[name]


def _letters(text):
    return re.sub(r"\W+", "", text)


def _column(field, fields, our_columns):
    name = field
    while name in our_columns or not name.strip() or (name != field and name in fields):
        name = f"data_{name}"
    return name


def _shows(cell, value):
    if value is None:
        return cell == ""
    if isinstance(value, str):
        return cell == value or (cell == f"'{value}" and bool(FORMULA.match(value)))
    try:
        return json.loads(cell) == value
    except ValueError:
        return False
