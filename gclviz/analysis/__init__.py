"""What can be measured on a graph and its embeddings."""
