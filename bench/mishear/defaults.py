"""Defaults that the API, the CLI and the pytest plugin share. It imports nothing."""

DEFAULT_VICTIM = "whisper:tiny.en"
DEFAULT_DETECTOR = "waveguard:resample"
