"""Parses and validates the JSON objects in a user's JSONL, with a message for each fault."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from declv.errors import DeclvError, Faults


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a whole number")
    return value


Whole = Annotated[int, BeforeValidator(_not_boolean)]


class Record(BaseModel):
    """The base of input records. Unknown keys are the user's own metadata, and are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_min_length=0)


_Kind = TypeVar("_Kind", bound=Record)


def _lower_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in items:
        if (name := key.strip().lower()) in record:
            raise DeclvError(f"the key '{name}' stands twice in one object. Remove one.")
        record[name] = value
    return record


def parse_object(line: str, unit: str = "document") -> dict[str, Any]:
    """Parses a line as a JSON object, with its keys in lower case. `unit` names what a line holds, for errors."""
    try:
        values = json.loads(line, object_pairs_hook=_lower_keys)
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too large a value"
        raise DeclvError(f"not valid JSON ({cause}). Each line should hold one whole {unit}.") from None
    if not isinstance(values, dict):
        raise DeclvError(f"not a JSON object. Write one {unit} a line, with no list around them.")
    return values


def is_one_value(first_line: str) -> bool:
    """Whether a JSON file that starts so is a list or one long object, and not an object a line."""
    return first_line.lstrip().startswith("[") or first_line.strip() == "{"


def parse_array(text: str) -> list[Any]:
    """Parses a whole JSON file, with its keys in lower case. One object counts as a list of one."""
    try:
        values = json.loads(text, object_pairs_hook=_lower_keys)
    except json.JSONDecodeError as error:
        raise DeclvError(f"line {error.lineno}: not valid JSON ({error.msg}, column {error.colno}).") from None
    except (ValueError, RecursionError):
        raise DeclvError("not valid JSON (too large a value).") from None
    return values if isinstance(values, list) else [values]


def _explain(fault: Any) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    if fault["type"] == "missing":
        return f"'{place}' is missing. {'Write [] if there are none.' if place in ('events', 'links') else 'Add it.'}"
    cause = "should be a JSON object" if fault["type"] == "model_type" else fault["msg"]
    cause = cause.removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return f"'{place}' is {fault['input']!r:.60}, but {cause}."


def validated(kind: type[_Kind], values: Mapping[str, Any]) -> _Kind:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise Faults(list(map(_explain, error.errors()))) from None
