"""gclviz"""
