"""Running the server's processes on one machine."""
