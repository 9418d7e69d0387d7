"""What the network is shown before each choice, worked out from the tables."""
