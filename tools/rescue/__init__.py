"""`tf-rescue`: `request` is what is asked, `interface` settles the inputs and outputs, and `job` does the work."""
