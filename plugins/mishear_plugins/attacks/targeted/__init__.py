"""Attacks that make the victim write a chosen phrase."""
