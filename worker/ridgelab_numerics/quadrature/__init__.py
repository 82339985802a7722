"""Rules that turn integrals over the reference shape into weighted sums."""
