"""How this package compiles its loops."""

import numba

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
