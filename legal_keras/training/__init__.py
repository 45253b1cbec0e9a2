"""What every task's `fit` shares: the loop, checkpoints, datasets, optimizers and rates."""
