"""One module a DVC stage. DVC runs each as `python -m stages.NAME`, in the project's folder."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

# Under `dvc exp run --temp`, an editable install would import the workspace's code, and not the experiment's copy.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib"))

if find_spec("conceptnet_lite") is None:
    sys.exit(f"error: {sys.executable} lacks declv's packages. Run `make install`, then `source .venv/bin/activate`.")

os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")
os.environ.setdefault("TQDM_MININTERVAL", "0.2" if sys.stderr.isatty() else "15")
