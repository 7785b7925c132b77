# Emotion recognition on EmoryNLP.
dialogue: {corpora: [emorynlp]}
sem_train: {seeds: [0, 1, 2], batch_size: 16}
