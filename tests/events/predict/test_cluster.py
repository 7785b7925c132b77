"""A real Ray, on loopback."""

import subprocess

import pytest

from builders import SAMPLE, declv
from declv.events.data.jsonl import read_jsonl
from declv.io.tables import GRAPHS


@pytest.mark.parametrize("exported", [False, True])
def test_two_workers_write_what_one_process_does(tiny_model, tmp_path, exported):
    (tmp_path / "long.txt").write_text("\n\n".join(document.text for document in read_jsonl(SAMPLE)), "utf-8")
    arguments = ["predict", SAMPLE, tmp_path / "long.txt", SAMPLE]
    arguments += [] if exported else ["--model", tiny_model, "--precision", "float32"]
    declv(*arguments, "-o", tmp_path / "one.parquet")
    command = ["declv", *arguments, "--workers", "2", "-o", tmp_path / "two.parquet"]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    one, two = (GRAPHS.read_arrow(tmp_path / f"{name}.parquet").to_pylist() for name in ("one", "two"))
    assert len(one) == 241
    assert one[120]["links"]
    assert two == one
