"""A run's budget of calls, money, time and output."""
