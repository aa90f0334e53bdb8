"""One module for each architecture, each with a `get_config(size)`."""
