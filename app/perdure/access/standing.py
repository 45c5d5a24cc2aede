from perdure.access.authority import current_authority as standing

__all__ = ["standing"]
