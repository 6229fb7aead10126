"""`tf-rescue`: `request` is what is asked, `interface` settles inputs and outputs, `job` does the work."""
