"""The `spectrum` recipe: the online-learning paper's MLP and its WGAN-GP."""
