"""Baselines that learn nothing. The third, `untrained`, is the base `Method` as it stands."""

from gclviz.methods.base import Method
from gclviz.nn.encoders import BASELINE_HOPS, Encoder, Propagator


class Raw(Method):
    """The features themselves."""

    def new_encoder(self) -> Encoder:
        return Propagator(self.context.exact.features.width, hops=0)


class Propagation(Method):
    """S² X: the features, averaged over two hops."""

    def new_encoder(self) -> Encoder:
        return Propagator(self.context.exact.features.width, BASELINE_HOPS)
