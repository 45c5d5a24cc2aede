"""What every HTTP face needs, in the service or in a route of the user's own."""
