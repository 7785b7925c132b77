"""Look for each pair in ConceptNet. No label is read, so one run serves every fold."""

from declv import tables
from declv.embeddings import SentenceEncoder
from declv.hardware import Hardware
from declv.knowledge.structured import verify_structured
from declv.knowledge.wordnet import WordNet
from declv.project import Project
from stages.runner import run


def main(project: Project) -> None:
    params, corpus = project.params, project.corpus
    triggers = [mention.text.lower() for mention in corpus.mentions]
    found = verify_structured(
        [(triggers[first], triggers[second]) for first, second in corpus.ends],
        tables.EDGES.read(project.data("knowledge/edges.parquet")),
        WordNet(project.data("knowledge/wordnet")),
        SentenceEncoder(params.sbert.model, project.cache("embeddings"), Hardware.choose(params.hardware)),
        params.verify,
    )
    tables.STRUCTURED.write(project.data("verify.parquet"), found.assign(pair=corpus.pairs["pair"]))


if __name__ == "__main__":
    run(main)
