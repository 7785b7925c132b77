"""Lemmas and word similarity from WordNet, through NLTK's reader."""

import re
import warnings
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader


class WordNet(WordNetCorpusReader):
    def __init__(self, folder: Path) -> None:
        # NLTK refuses to read outside its data path.
        nltk.data.path.append(str(folder.resolve()))
        with warnings.catch_warnings(action="ignore"):
            super().__init__(str(folder.resolve()), None)

    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the table for other languages, which needs a second copy of WordNet."""

    def base_form(self, phrase: str) -> str:
        """`Shots fired` gives `shot fire`. A word is read as a verb if it can be, since most triggers are."""
        return " ".join(map(self._base_word, re.findall(r"\w+", phrase.lower()))) or phrase

    def _base_word(self, word: str) -> str:
        if irregular := self._exception_map["v"].get(word):
            return irregular[0]
        return self.morphy(word, "v") or self.morphy(word, "n") or word

    def closeness(self, first: str, second: str, senses: int) -> float:
        """The best Wu-Palmer similarity among the two terms' commonest senses, as nouns or as verbs."""

        def meanings(term: str, part: str) -> list[Any]:
            return self.synsets(term.replace(" ", "_"), part)[:senses]

        pairs = [(a, b) for part in "nv" for a in meanings(first, part) for b in meanings(second, part)]
        return max((a.wup_similarity(b, simulate_root=False) or 0.0 for a, b in pairs), default=0.0)
