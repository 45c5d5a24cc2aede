"""A folder for each feature. `app.py` lists them."""
