"""What the model sees of a long conversation."""
