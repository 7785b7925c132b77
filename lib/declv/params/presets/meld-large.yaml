# The meld preset with roberta-large, which dev prefers. It takes about three times as long.
dialogue: {corpora: [meld]}
turn_encoder: {model: FacebookAI/roberta-large, speakers: true, tune_layers: 16, tune_epochs: 3, lr: 0.0004}
sem_train: {seeds: [0, 1, 2], batch_size: 16}
