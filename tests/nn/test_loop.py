from pathlib import Path

import pytest
import torch

from declv.nn.loop import Progress, load_checkpoint, save_checkpoint


@pytest.fixture
def saved(tmp_path):
    module = torch.nn.Linear(64, 64)
    optimizer = torch.optim.AdamW(module.parameters())
    module(torch.ones(64)).sum().backward()
    optimizer.step()
    save_checkpoint(tmp_path / "checkpoint", module, optimizer, Progress([{"epoch": 1}], 1))
    return tmp_path / "checkpoint", module, optimizer


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="Only Linux lists mapped files")
def test_a_resumed_run_lets_go_of_its_checkpoint(saved):
    progress = load_checkpoint(*saved)
    assert progress.chosen_weights["weight"].equal(saved[1].weight)
    assert str(saved[0]) not in Path("/proc/self/maps").read_text()


@pytest.mark.parametrize("start", [0, 300, 9000, -512])
def test_a_damaged_checkpoint_is_not_resumed(saved, start, capsys):
    data = bytearray(saved[0].read_bytes())
    data[start : start + 512 or None] = bytes(512)
    saved[0].write_bytes(data)
    assert load_checkpoint(*saved) == Progress()
    assert "is damaged" in capsys.readouterr().err
