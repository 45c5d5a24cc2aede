"""One module or folder per feature. `assembly.py` lists them."""
