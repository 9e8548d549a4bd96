"""Keeps finished work, under keys that change with all that determines it."""
