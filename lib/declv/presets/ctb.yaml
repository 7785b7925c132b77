# One of Causal-TimeBank's ten folds, same-sentence pairs.
corpus: {name: ctb, format: ctb, max_distance: 0}
split: {count: 10}
knowledge: {source: excerpts}
generator: {tune: true}
comet:
  template: '{head}: {relation}'
  cues: {Causes: causes, xEffect: effect, xReason: reason, xIntent: intent, xNeed: need}
  generations: 5
verdict:
  weights: {Causes: 0.25, xEffect: 0.1, xReason: 0.1, xIntent: 2.0, xNeed: 0.1}
  confirm: 0.2
  spurious: 0.1
  unlike_effect: 0.0
model: {encoder: FacebookAI/roberta-base, dropout: 0.3, event_dropout: 0.2}
train: {epochs: 10, tolerance: 0.05, threshold: half_f1}
