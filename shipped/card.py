"""The model card, from the figures of the run that built the model."""

from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template


def card(results: dict[str, Any]) -> str:
    source = Path(__file__).with_name("card.md.jinja").read_text("utf-8")
    template = Template(source, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    return template.render(results, percent=lambda share: f"{100 * share:.1f}")
