"""GraphDef to the `tf_executor` dialect, and back."""
