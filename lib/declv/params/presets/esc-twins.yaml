# esc-best, with a twin for each head, which dev prefers. It takes about five times as long.
folds: [0, 1, 2, 3, 4]
corpus: {name: esc, format: esc}
split: {dev_topics: [37, 41]}
model: {encoder: FacebookAI/roberta-base, coreference_share: 0.5}
train:
  {heads: 5, refine: true, memory: true, refit: true, twins: {layers: 4}, tolerance: 0.05, threshold: half_f1}
contrast: {weight: 0.0}
ccc: {weight: 1.0}
finder: {epochs: 1, every_sentence: false}
