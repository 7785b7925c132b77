"""Where the files are that come with the package."""

from pathlib import Path

SHIPPED = Path(__file__).with_name("shipped_model")
_IN_WHEEL = Path(__file__).with_name("project_files")
TEMPLATE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2]
"""What a new project starts from. A wheel holds a copy of the checkout's files."""
