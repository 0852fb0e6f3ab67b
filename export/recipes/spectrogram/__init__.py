"""The `spectrogram` recipe: the cross-fault-size paper's CNN."""
