"""The dependence between variables under interventions: by their representations, and by the graph (Eq. 12, 17, 18).

Variables are in causal order. `adjacency[..., m, n]` is the strength of n -> m, so only entries below the diagonal
may differ from 0. `vectors[..., m, :]` represents m.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from declv.consistency.views import intervene


def noise_gram(adjacency: Tensor, vectors: Tensor) -> Tensor:
    """E E^T, for the noise E = (I - A) X with rows of length 1. After this, the vectors' width costs nothing."""
    noise = normalize(vectors - adjacency @ vectors, dim=-1)
    return noise @ noise.mT


def _cosines(gram: Tensor) -> Tensor:
    scale = gram.diagonal(dim1=-2, dim2=-1).clamp(min=1e-12).rsqrt()
    return gram * scale.unsqueeze(-1) * scale.unsqueeze(-2)


def similarities(adjacency: Tensor, gram: Tensor, views: Tensor) -> tuple[Tensor, Tensor]:
    """Sim_r and Sim_s below the diagonal, each of shape (..., views, n (n - 1) / 2).

    With W = (I - A_view)^-1, they are the cosines between the rows of W E, and between the rows of W.
    """
    size = adjacency.shape[-1]
    identity = torch.eye(size, dtype=adjacency.dtype, device=adjacency.device)
    mixing = torch.linalg.solve_triangular(identity - intervene(adjacency, views), identity, upper=False)
    # Paths multiply in a dense graph. A row's scale changes no cosine, and its square could overflow.
    mixing = mixing / mixing.detach().abs().amax(dim=-1, keepdim=True)
    rows, columns = torch.tril_indices(size, size, offset=-1, device=adjacency.device)
    represented, structural = _cosines(mixing @ gram.unsqueeze(-3) @ mixing.mT), _cosines(mixing @ mixing.mT)
    return represented[..., rows, columns], structural[..., rows, columns]
