"""DeepSeek Harness as a host: the plugin, its installer, and its logs."""
