"""Run spaCy's whole `en_core_web_sm` pipeline from one JSONL file to another, for `declv benchmark --against`."""

import json
import sys
from pathlib import Path

import spacy

if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    with source.open(encoding="utf-8") as lines, target.open("w", encoding="utf-8") as out:
        for document in spacy.load("en_core_web_sm").pipe((json.loads(line)["text"] for line in lines), batch_size=8):
            print(json.dumps(document.to_json()), file=out)
