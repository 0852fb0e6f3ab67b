"""The `orders` recipe: simulated examples, the network, and its fault bank."""
