"""Reads the files in which TensorFlow saves the values of variables."""
