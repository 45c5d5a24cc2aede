"""Finding tools in a catalogue that is too large to offer."""
