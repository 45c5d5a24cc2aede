"""Documents that an agent searches, reads and cites: the project's, and its editors'."""
