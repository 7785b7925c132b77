"""The files that a new project starts from. A wheel holds a copy of the checkout's."""

from pathlib import Path

_IN_WHEEL = Path(__file__).with_name("project_files")
TEMPLATE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2]
