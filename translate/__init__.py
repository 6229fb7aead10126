"""Translation between TensorFlow's graph files and the IR."""
