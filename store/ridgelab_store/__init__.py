"""The record of every job: tables, the state machine, fair share, and the broker that wakes workers."""
