"""The web app behind `udiff demo` and the Space. It needs the `demo` extra.

`studio` does the work, `page` lays it out, and `server` serves it within the bounds that `limits` sets.
"""
