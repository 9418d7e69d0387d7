"""Music as values: no files, no models."""
