"""What a team runs to set a site up: `connect`, `disconnect`, `plan` and `doctor`."""
