"""Small tensor tools: devices, sparse products, neighbours and k-means."""
