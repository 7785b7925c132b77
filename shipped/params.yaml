# What differs from the defaults. The shipped model has no contrastive loss, which adds nothing on ESC.
corpus: {max_distance: 3}
model: {encoder: FacebookAI/roberta-base, dropout: 0.3, event_dropout: 0.2}
train:
  {epochs: 5, batch_size: 8, frozen_layers: 6, lora_rank: 16, encoder_lr: 5.0e-4, weight_decay: 0.3, tolerance: 0.01,
   same_sentence_weight: 2.0}
contrast: {weight: 0.0}
