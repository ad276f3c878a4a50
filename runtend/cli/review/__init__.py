"""`runtend review`: where the time of past sessions went, and what can be mended."""
