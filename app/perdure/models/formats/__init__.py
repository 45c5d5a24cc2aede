"""One module for each wire format: a Writer for its requests and a Reader for its answers."""
