# Emotion recognition on MELD. The encoder reads the speakers' names, and its upper layers learn the task first.
dialogue: {corpora: [meld]}
turn_encoder: {speakers: true, tune_layers: 8, tune_epochs: 3, lr: 0.0005}
sem_train: {seeds: [0, 1, 2], batch_size: 16}
