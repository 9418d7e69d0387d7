"""What small networks hear in music: the hands and the beat."""
