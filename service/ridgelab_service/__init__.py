"""The HTTP API. It checks and records jobs, and never computes."""
