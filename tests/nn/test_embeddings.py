import numpy as np
import pytest
import torch
from sentence_transformers.sentence_transformer.modules import Dense
from transformers import AutoModel, AutoTokenizer

from declv.errors import DeclvError
from declv.io.cache import Cache
from declv.nn.embeddings import SentenceEncoder, load_sentence_model
from declv.params.events import SimcseParams


def test_first_token_vectors_are_that_tokens_state(tiny, tmp_path, cpu):
    inputs = AutoTokenizer.from_pretrained(tiny["encoder"])("a storm", return_tensors="pt")
    state = AutoModel.from_pretrained(tiny["encoder"])(**inputs).last_hidden_state[0, 0].detach().numpy()
    mean, first = (
        SentenceEncoder(tiny["encoder"], Cache(tmp_path / "c"), cpu, pooling)(["a storm"])
        for pooling in ("own", "first_token")
    )
    assert first[0] == pytest.approx(state / np.linalg.norm(state), abs=1e-3)
    assert not np.allclose(mean, first, atol=0.01)


def test_supervised_simcses_vector_is_its_poolers_also_once_saved(tiny, tmp_path, cpu):
    network, tokenizer = AutoModel.from_pretrained(tiny["encoder"]), AutoTokenizer.from_pretrained(tiny["encoder"])
    for part in (network, tokenizer):
        part.save_pretrained(name := str(tmp_path / "sup-simcse-tiny"))
    pooled = network(**tokenizer("a storm", return_tensors="pt")).pooler_output[0].detach().numpy()
    assert SimcseParams(model="a/unsup-simcse-tiny", first_token=True).pooling == "first_token"
    pooling, cache = SimcseParams(model=name, first_token=True).pooling, Cache(tmp_path / "c")
    SentenceEncoder(name, cache, cpu, "first_token")(["a storm"])
    load_sentence_model(name, pooling).save(saved := str(tmp_path / "saved"), create_model_card=False)
    for encoder in (SentenceEncoder(name, cache, cpu, pooling), SentenceEncoder(saved, cache, cpu)):
        assert encoder(["a storm"])[0] == pytest.approx(pooled / np.linalg.norm(pooled), abs=1e-3)
    with pytest.raises(DeclvError, match="lacks pooler"):
        load_sentence_model(tiny["encoder"], "pooler")


def test_a_pickled_layer_after_the_transformer_is_refused(tiny, tmp_path):
    model = load_sentence_model(tiny["encoder"])
    model.append(Dense(32, 4))
    model.save(str(tmp_path), create_model_card=False)
    (tmp_path / "2_Dense/model.safetensors").unlink()
    torch.save(model[2].state_dict(), tmp_path / "2_Dense/pytorch_model.bin")
    with pytest.raises(DeclvError, match="is a pickle"):
        load_sentence_model(str(tmp_path))
