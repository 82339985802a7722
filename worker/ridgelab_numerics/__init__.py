"""The mathematics of ridgelab, as a plain library."""
