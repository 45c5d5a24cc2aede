"""The passages of documents: storing them, keeping them in step with files, and searching."""
