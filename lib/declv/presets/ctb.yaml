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
simcse: {tune: true}
model: {encoder: FacebookAI/roberta-base}
train: {epochs: 8, encoder_lr: 5.0e-4, head_lr: 1.0e-3, frozen_layers: 6, lora_rank: 16}
