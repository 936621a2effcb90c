"""What two or more Glasslog services need."""
