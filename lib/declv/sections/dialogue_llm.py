"""The params of the stages that ask an LLM about dialogues, or for them."""

from declv.sections.fields import Section


class DialogueLlmParams(Section):
    methods: list[str] = []


class DialogueGeneratorParams(Section):
    names: list[str] = []
