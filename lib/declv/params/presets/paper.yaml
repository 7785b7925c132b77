# The paper's settings and published models, on EventStoryLine. It needs a DeepSeek key, and a GPU to finish.
# The prompt's wording, its label words and the direction loss are still ours: docs/method.md lists what differs.
folds: [0, 1, 2, 3, 4]
corpus: {name: esc-paper, format: esc}
split: {dev_topics: [37, 41]}
knowledge: {source: excerpts}
comet:
  model: mismayil/comet-bart-ai2
  template: '{head} {relation} [GEN]'
  cues: {Causes: Causes, xEffect: xEffect, xReason: xReason, xIntent: xIntent, xNeed: xNeed}
  generations: 5
  max_tokens: 50
verdict: {discount_echo: false}
simcse: {model: princeton-nlp/sup-simcse-roberta-base, first_token: true}
distill: {encode: pairs, positive: causal}
rank: {ranker: llm}
llm: {over_budget: refuse}
llm_rank: {shortlist: 50, per_concept_pair: false, context_words: null}
model: {scorer: prompt, encoder: FacebookAI/roberta-base}
train:
  {epochs: 20, batch_size: 6, encoder_lr: 1.0e-5, head_lr: 1.0e-4, warmup: 0.0, decay: false, freeze_embeddings: false,
   weight_decay: 0.01, frozen_layers: 0, same_sentence_weight: 1.0, tolerance: 0.0, threshold: best_f1}
energy: {hidden: 256}
hardware: {precision: float32}
finder: {every_sentence: false}
