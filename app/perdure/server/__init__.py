"""The HTTP face: one thin router per resource."""
