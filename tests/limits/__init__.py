"""Each stated limit, at it and past it, under a cap on memory and time: `make limits`."""
