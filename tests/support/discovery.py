"""A project, loaded as a server with every feature loads it."""

from perdure.app import FEATURES
from perdure.project import discovery
from perdure.web.feature import Features


def discover(root, settings):
    return discovery.discover(root, settings, Features(FEATURES, settings).provided)
