"""The `tf_type`, `tf`, `tf_executor` and `tf_device` dialects."""
