"""Encoders, heads and augmentations."""
