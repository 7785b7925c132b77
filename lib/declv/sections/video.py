"""The params of action segmentation."""

from declv.sections.fields import Section


class VideoParams(Section):
    corpora: list[str] = []
