"""One module for each group of routes. The `routes` of every module in or under this folder are served."""
