"""The training loop, its results, and the queue and store that hold them."""
