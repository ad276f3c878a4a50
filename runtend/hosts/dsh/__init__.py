"""DeepSeek Harness as a host: the plugin, its installer, and a drill that proves it works."""
