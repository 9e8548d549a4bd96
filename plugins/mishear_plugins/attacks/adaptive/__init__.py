"""Searches for the smallest perturbation that gets past any defense."""
