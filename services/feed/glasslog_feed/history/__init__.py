"""The routes that list commits and versions: as JSON, as pages and as Atom."""
