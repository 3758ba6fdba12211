"""Tensors and their like, as arrays. Nothing here imports torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp


def as_array(value: Any) -> Any:
    """A NumPy array or a SciPy sparse one, which shares nothing with a tensor."""
    if hasattr(value, "to_scipy"):  # torch_sparse's SparseTensor
        return value.to_scipy(layout="coo")
    if sp.issparse(value):
        return value
    if not hasattr(value, "detach"):
        try:
            return np.asarray(value)
        except ValueError:  # lists of different lengths
            return np.array(None)
    tensor = value.detach().cpu()
    tensor = tensor.float() if tensor.is_floating_point() and tensor.itemsize < 4 else tensor
    if "sparse" in str(tensor.layout):
        entries = tensor.to_sparse_coo().coalesce()
        return sp.csr_array((entries.values().numpy(), entries.indices().numpy()), entries.shape)
    return np.array(tensor.numpy())


def as_arrays(given: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key): as_array(value) for key, value in given.items() if value is not None}
