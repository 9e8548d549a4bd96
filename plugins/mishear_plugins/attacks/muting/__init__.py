"""Attacks that insert one snippet into every clip, to silence the victim."""
