"""Certificates and proofs of divergence along lines through the domain."""
