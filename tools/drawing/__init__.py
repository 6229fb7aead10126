"""Draws a module with Graphviz."""
