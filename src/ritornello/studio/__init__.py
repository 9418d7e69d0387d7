"""The local web app: routes on the public API here, and the pages in `static/`."""
