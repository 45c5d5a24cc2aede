from tests.browser.conftest import browser, visit

__all__ = ["browser", "visit"]  # For each feature's test_console.py.
