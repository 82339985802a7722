"""The spectral norm of the cosine dictionary."""
