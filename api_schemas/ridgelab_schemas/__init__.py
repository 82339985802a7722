"""What the client, the service and the workers agree on: requests, results, networks and formulas."""
