"""Where tasks run: this process, others that share the store, or a cluster."""
