# One fold of MAVEN-ERE's valid.jsonl, which you put at this path.
corpus: {name: maven, format: maven, path: data/maven-ere/valid.jsonl}
model: {encoder: FacebookAI/roberta-base, dropout: 0.3, event_dropout: 0.1}
train: {epochs: 6, batch_size: 4, same_sentence_weight: 1.0}
contrast: {weight: 0.0}
finder: {epochs: 1}
