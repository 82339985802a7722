"""Weighted least squares over neurons: the parts that every method is built from."""
