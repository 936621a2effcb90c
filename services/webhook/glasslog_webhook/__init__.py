"""Checks signed deliveries and queues them."""
