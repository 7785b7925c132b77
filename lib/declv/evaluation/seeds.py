"""Figures over several seeds, beside those of controls that were trained without the consistency loss."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from declv.evaluation.bootstrap import Figures, describe


def _shared(first: Figures, *others: Figures) -> list[str]:
    """A figure that one system lacks, such as the AUROC of a graph with no edge, has no mean and no difference."""
    return [name for name in first if all(name in other for other in others)]


def _mean(seeds: Mapping[int, Figures]) -> Figures:
    return {name: np.mean([own[name] for own in seeds.values()], axis=0) for name in _shared(*seeds.values())}


def _described(seeds: Mapping[int, Figures]) -> dict[str, Any]:
    return describe(_mean(seeds)) | {"seeds": {f"seed-{n}": describe(own, intervals=False) for n, own in seeds.items()}}


def beside_controls(ours: Mapping[int, Figures], controls: Mapping[int, Figures]) -> dict[str, Any]:
    """From each seed's figures: their mean, that of the controls, and the paired difference."""
    if not controls:
        return _described(ours)
    own, other = _mean(ours), _mean(controls)
    gain = describe({name: own[name] - other[name] for name in _shared(own, other)})
    return _described(ours) | {"without_ccc": _described(controls), "gain_from_ccc": gain}
