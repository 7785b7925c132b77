# All folds of EventStoryLine's shuffled documents, with the settings that dev prefers. It needs no knowledge stage.
folds: [0, 1, 2, 3, 4]
corpus: {name: esc, format: esc}
split: {dev_topics: [37, 41]}
model: {encoder: FacebookAI/roberta-base, coreference_share: 0.5}
train: {heads: 5, refine: true, memory: true, refit: true, tolerance: 0.05, threshold: half_f1}
contrast: {weight: 0.0}
ccc: {weight: 1.0}
finder: {epochs: 1, every_sentence: false}
