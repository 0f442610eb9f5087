"""A force-directed layout: linked nodes attract each other, and all nodes repel.

Repulsion is a convolution on a grid, so an iteration is linear in the node and edge counts.
"""

from typing import Any

import numpy as np
from scipy import fft, ndimage, sparse

_ITERATION_COUNT = 200
_ATTRACTION_STRENGTH = 1.0


def compute_layout(node_count: int, endpoints: list[int]) -> list[float]:
    """Return x and y in [-1, 1] for each of `node_count` nodes, as a flat list.

    `endpoints` alternates the source index and the target index of each edge.
    """
    if node_count < 2:
        return [0.0, 0.0] * node_count
    sources = np.array(endpoints[::2], int)
    targets = np.array(endpoints[1::2], int)
    shape = (node_count, node_count)
    adjacency = sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape)
    sources, targets = sparse.triu(adjacency + adjacency.T).nonzero()
    degrees = np.bincount(np.r_[sources, targets], minlength=node_count) + 1
    strength = _ATTRACTION_STRENGTH * np.log2(node_count)
    weights = strength / np.sqrt(degrees[sources] * degrees[targets])
    grid_size = int(np.clip(8 * np.sqrt(node_count), 64, 160))
    points = np.random.RandomState(0).normal(0, 0.3, (2, node_count))
    kernel = _build_repulsion_kernel(grid_size)
    for temperature in np.geomspace(0.2, 0.002, _ITERATION_COUNT):
        edge_vectors = points[:, targets] - points[:, sources]
        attraction = edge_vectors * weights / (0.3 + np.hypot(*edge_vectors))
        force = np.array(
            [
                np.bincount(sources, axis, node_count) - np.bincount(targets, axis, node_count)
                for axis in attraction
            ]
        )
        force = force + _compute_repulsion(points, kernel, grid_size) - points
        points += force * np.minimum(0.3, temperature / (np.hypot(*force) + 1e-9))
    points -= (points.min(axis=1, keepdims=True) + points.max(axis=1, keepdims=True)) / 2
    return list((points / np.abs(points).max()).T.round(4).ravel().tolist())


def _build_repulsion_kernel(grid_size: int) -> Any:
    """Return the Fourier transform of the force that a unit mass exerts at each grid offset."""
    axis_offsets = fft.fftfreq(2 * grid_size, 0.5 / grid_size)
    offsets = np.array(np.meshgrid(axis_offsets, axis_offsets, indexing="ij"))
    return fft.rfft2((offsets / ((offsets**2).sum(axis=0) + 0.25)).astype(np.float32))


def _compute_repulsion(points: Any, kernel: Any, grid_size: int) -> Any:
    """Return the repulsive force on each of `points`, by convolving their density with `kernel`."""
    origin = points.min(axis=1, keepdims=True)
    cell_width = (points - origin).max() / (grid_size - 2)
    coordinates = (points - origin) / cell_width
    corners = coordinates.astype(int)
    fractions = coordinates - corners
    mass = np.zeros(grid_size * grid_size, np.float32)
    for x, y in ((0, 0), (0, 1), (1, 0), (1, 1)):
        weights = np.abs(1 - x - fractions[0]) * np.abs(1 - y - fractions[1])
        mass += np.bincount((corners[0] + x) * grid_size + corners[1] + y, weights, len(mass))
    padded_shape = (2 * grid_size, 2 * grid_size)
    field = fft.irfft2(fft.rfft2(mass.reshape(grid_size, grid_size), padded_shape) * kernel)
    forces = [ndimage.map_coordinates(axis, coordinates, order=1) for axis in field]
    return np.array(forces) / (cell_width * points.shape[1])
