"""Least-l1 fits to data of the target: their values are estimates, and their duals certificates."""
