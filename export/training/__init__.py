"""What all recipes share: plans, runs, early stopping, bundling."""
