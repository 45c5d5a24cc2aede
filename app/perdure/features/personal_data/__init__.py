"""All that is held about a person: exporting it, and erasing it."""
