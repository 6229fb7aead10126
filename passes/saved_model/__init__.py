"""The `tf_saved_model` dialect."""

PASSES: dict[str, str] = {
    "tf-saved-model-lift-variables": "globals",
    "tf-saved-model-dedup-bound-input-binding-pass": "globals",
    "tf-saved-model-optimize-global-tensors": "globals",
    "tf-saved-model-freeze-global-tensors": "freeze",
    "tf-saved-model-freeze-assets": "freeze",
    "tf-saved-model-remove-vars-in-session-initializer": "interface",
    "tf-saved-model-convert-session-initializer-to-function": "interface",
    "tf-saved-model-add-functions-for-exported-names": "interface",
    "tf-strip-saved-module-metadata": "interface",
}
