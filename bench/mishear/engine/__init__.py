"""An experiment, from its corpus to its record."""
