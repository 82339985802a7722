"""Workers: each is a Celery process that claims jobs, and a runner process that computes them."""
