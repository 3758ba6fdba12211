"""Draws a plotly figure again with matplotlib, as vector PDF or SVG at a paper's column width.

plotly itself needs a browser for that. `files` is the way in, and the only module here that loads
without matplotlib.
"""
