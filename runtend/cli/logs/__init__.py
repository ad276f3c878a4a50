"""`runtend logs`: finding the output that an id means, and printing it."""
