"""Real architectures, small enough to train in a second."""

import json

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import RobertaConfig, RobertaForMaskedLM, RobertaTokenizer, T5Config, T5ForConditionalGeneration


def _tokenizer(folder, texts, vocabulary=1500):
    learner = ByteLevelBPETokenizer()
    learner.train_from_iterator(
        texts, vocabulary, special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"], show_progress=False
    )
    model = json.loads(learner.to_str())["model"]
    tokenizer = RobertaTokenizer(vocab=model["vocab"], merges=[tuple(merge) for merge in model["merges"]])
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    return tokenizer


def build_encoder(folder, texts, vocabulary=1500, width=32, positions=130, layers=1):
    size = len(_tokenizer(folder, texts, vocabulary))
    config = RobertaConfig(
        vocab_size=size,
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=2 * width,
        max_position_embeddings=positions,
    )
    RobertaForMaskedLM(config).save_pretrained(folder)
    return str(folder)


def build_generator(folder, texts):
    size = len(_tokenizer(folder, texts))
    ids = {"pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1}
    config = T5Config(vocab_size=size, d_model=32, d_kv=16, d_ff=64, num_layers=1, num_heads=2, **ids)
    model = T5ForConditionalGeneration(config)
    # An untrained T5 would only ever repeat its start token.
    model.generation_config.suppress_tokens = [1]
    model.save_pretrained(folder)
    return str(folder)
