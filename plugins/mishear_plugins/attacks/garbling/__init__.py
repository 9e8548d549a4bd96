"""Attacks that make the victim write anything but what was said."""
