"""What the publisher does for a site that has agents."""
