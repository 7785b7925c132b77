"""The parts of a reply, and their checks. What fails one is asked again, never repaired."""

import re
from typing import Any

import numpy as np

from declv.dialogue.turns import MAX_TURN_CHARACTERS
from declv.llm.request import BadReply


def object_schema(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def links_schema(size: int) -> dict[str, Any]:
    lists = {
        str(last + 1): {"type": "array", "items": {"type": "integer", "minimum": 1, "maximum": last}, "maxItems": last}
        for last in range(1, size)
    }
    return object_schema(**lists)


def parse_links(reply: Any, key: str, size: int) -> np.ndarray:
    """`{key: {"2": [1], "3": []}}` as a graph."""
    lists = reply.get(key) if isinstance(reply, dict) else None
    numbers = {str(turn + 1): turn for turn in range(size)}
    if not isinstance(lists, dict) or lists.keys() | {"1"} != numbers.keys():
        raise BadReply("not one list for each turn")
    graph = np.zeros((size, size), bool)
    for name, earlier in lists.items():
        if not isinstance(earlier, list) or any(numbers.get(str(turn), size) >= numbers[name] for turn in earlier):
            raise BadReply("not a list of earlier turns")
        graph[numbers[name], [numbers[str(turn)] for turn in earlier]] = True
    return graph


def parse_text(reply: Any, key: str) -> str:
    """On one line. JSON can spell a control character or half a surrogate pair, which no text holds."""
    value = reply.get(key) if isinstance(reply, dict) else None
    text = " ".join(value.split()) if isinstance(value, str) else ""
    if not any(map(str.isalnum, text)) or len(text) > MAX_TURN_CHARACTERS or re.search("[\0-\x1f\ud800-\udfff]", text):
        raise BadReply(f"no usable {key}")
    return text
