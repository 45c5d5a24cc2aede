"""A folder for each protocol. A face turns a request into a run, and its log into frames."""
