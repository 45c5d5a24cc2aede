"""What an agent learns from a person."""
