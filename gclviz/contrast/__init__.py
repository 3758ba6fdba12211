"""InfoNCE's sums, conflict weights and edge scores, shared by training and the views."""
