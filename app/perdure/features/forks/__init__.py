"""A new thread from another's history."""

from perdure.web.feature import Feature

FEATURE = Feature(
    "forks",
)
