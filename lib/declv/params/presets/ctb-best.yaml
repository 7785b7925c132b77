# All folds of Causal-TimeBank, on the general model's encoder, which has learned from other corpora.
folds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
corpus: {name: ctb, format: ctb, max_distance: 0}
split: {count: 10}
model: {encoder: FacebookAI/roberta-base, attention_weight: 0.5, context_weight: 3.0}
train:
  {from_general: accurate, heads: 5, refine: true, refit: true, epochs: 10, batch_size: 4, weight_decay: 3.0,
   causal_weight: 4.0, tolerance: 1.0, threshold: half_f1}
contrast: {weight: 0.0}
finder: {epochs: 1}
