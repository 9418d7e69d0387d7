"""The network, written once, and the two back ends that run it."""
