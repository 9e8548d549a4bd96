"""What an attack is given: the threat, gradients, the optimiser and checkpoints."""
