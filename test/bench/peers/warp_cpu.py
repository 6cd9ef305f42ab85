"""How warp_kernels.py is launched on the arguments of a CPU row. Warp runs on one thread."""

from functools import partial

import numpy as np


def launcher(name, grid_rank, _, *arguments):
    """The grid is the first axes of the output."""
    import warp as wp
    from peers import warp_kernels

    kernel = getattr(warp_kernels, name)
    inputs = [
        wp.array(each, dtype=parameter.type.dtype, device="cpu", copy=False) if isinstance(each, np.ndarray) else each
        for each, parameter in zip(arguments, kernel.adj.args, strict=True)
    ]
    return partial(wp.launch, kernel, arguments[-1].shape[:grid_rank], inputs, device="cpu")
