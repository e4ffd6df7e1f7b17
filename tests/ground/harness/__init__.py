"""Runs real tools on planted faults, and checks what whyred says of them."""
