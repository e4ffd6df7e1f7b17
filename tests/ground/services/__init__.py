"""Checks of whyred against real CI programs."""
