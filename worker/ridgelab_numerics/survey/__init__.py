"""What samples alone would miss: poles, jumps, narrow peaks and undefined regions. It all runs on the CPU."""
