"""A user's corpus: one JSON document a line."""

from pathlib import Path

from declv.corpora.records import LabelledRecord, parse_object, to_document, validated
from declv.corpora.survey import Survey
from declv.document import Document
from declv.files import numbered_lines


def survey_jsonl(path: Path, encoding: str, setting: str = "corpus.encoding") -> Survey:
    survey = Survey()
    line_of: dict[str, int] = {}
    with survey.at():
        for number, line in numbered_lines(path, encoding, setting):
            with survey.at(place := f"{path}, line {number}"):
                record = validated(LabelledRecord, parse_object(line))
                if (first := line_of.setdefault(record.id, number)) != number:
                    survey.faults.append(
                        f"{place}: the id '{record.id}' is also on line {first}. Give each document its own."
                    )
                parts = record.id, record.text, record.events, record.sentences, record.links, record.topic
                survey.documents[place] = to_document(*parts)
    if not survey.documents and not survey.faults:
        survey.faults.append(f"{path} holds no documents. Write one JSON document a line.")
    return survey


def read_jsonl(path: Path, encoding: str = "utf-8") -> list[Document]:
    return survey_jsonl(path, encoding).sound()
