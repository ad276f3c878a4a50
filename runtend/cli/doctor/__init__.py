"""The checks of `runtend doctor`. Each returns what it found, or raises `RuntendError` with what to do about it."""
