"""Writing new notes under a plan."""
