"""Discovery and parsing of a project's files."""
