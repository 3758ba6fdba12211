"""The Graph type, and the ways to get one."""
