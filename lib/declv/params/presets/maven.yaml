# One of five folds of MAVEN-ERE's valid.jsonl, which you put at this path.
corpus: {name: maven, format: maven, path: data/maven-ere/valid.jsonl}
model: {encoder: FacebookAI/roberta-base, event_dropout: 0.3}
train: {heads: 3, epochs: 4, batch_size: 4, same_sentence_weight: 1.0, threshold: best_f1}
contrast: {weight: 0.0}
finder: {epochs: 1}
