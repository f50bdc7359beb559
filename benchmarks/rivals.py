"""Solvers of CSCR that only the tests and the benchmarks need."""

import numpy as np
import osqp
import torch
from scipy.sparse import csc_matrix

from dcscr_nb.sets import Array
from dcscr_nb.testing import programme


def osqp_solve(
    X: Array, Y: Array, mu: float, lam1: float, lam2: float, tol: float = 1e-10
) -> tuple[float, Array, Array]:
    """Return the distance, alpha and beta from the OSQP solver."""
    Z, H, E = programme(X, Y, mu, lam1, lam2)
    solver, ones = osqp.OSQP(), np.ones(2)
    cost = csc_matrix(np.triu(H / np.trace(H)))
    solver.setup(
        cost, np.zeros(len(Z)), csc_matrix(E), ones, ones, eps_abs=tol, eps_rel=tol, verbose=False
    )
    w = solver.solve(raise_error=True).x
    return float(np.sum((w @ Z) ** 2)), w[: len(X)], w[len(X) :]


def batched_kkt(probes: torch.Tensor, gallery: torch.Tensor, reach: float = 16) -> torch.Tensor:
    """Return all scale-free distances between sets (P, m, dim) and (G, n, dim)."""
    m, n = probes.shape[1], gallery.shape[1]
    XX, YY = probes @ probes.mT, gallery @ gallery.mT
    lam1, lam2 = (
        (K.diagonal(0, 1, 2).sum(1) - K.mean(1).sum(1)).clamp(min=1e-6) / reach for K in (XX, YY)
    )
    rows = max(1, 2**22 // (len(gallery) * (m + n + 2) ** 2))
    strips = []
    for X, K, lam in zip(probes.split(rows), XX.split(rows), lam1.split(rows), strict=True):
        XY = (X.flatten(0, 1) @ gallery.flatten(0, 1).T).view(len(X), m, -1, n).transpose(1, 2)
        system = X.new_zeros(len(X), len(gallery), m + n + 2, m + n + 2)
        system[..., :m, :m], system[..., m:-2, m:-2] = K[:, None], YY
        system[..., :m, m:-2], system[..., m:-2, :m] = -XY, -XY.mT
        system[..., :m, -2] = system[..., -2, :m] = 1
        system[..., m:-2, -1] = system[..., -1, m:-2] = 1
        system.diagonal(0, 2, 3)[..., :m] += lam[:, None, None]
        system.diagonal(0, 2, 3)[..., m:-2] += lam2[:, None]
        target = X.new_zeros(system.shape[:3])
        target[..., -2:] = 1
        w = torch.linalg.solve(system, target)
        penalty = lam[:, None] * w[..., :m].square().sum(2) + lam2 * w[..., m:-2].square().sum(2)
        # The multipliers add up to minus the optimal cost.
        strips.append(-w[..., -2:].sum(2) - penalty)
    return torch.cat(strips)
