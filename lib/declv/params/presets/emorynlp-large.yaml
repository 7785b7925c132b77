# The emorynlp preset with roberta-large, which dev prefers by a point.
dialogue: {corpora: [emorynlp]}
turn_encoder: {model: FacebookAI/roberta-large, tune_layers: 8, lr: 0.0004}
sem_train: {seeds: [0, 1, 2], batch_size: 16}
