"""Real servers and repositories for the tests and benchmarks, all on loopback."""
