"""Echo state networks: a fixed reservoir, and a readout that is the only thing learned."""
