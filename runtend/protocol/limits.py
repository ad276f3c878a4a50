"""The limits that are checked before a job starts, when no library has been loaded yet."""

MAX_FILES = 64
ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._:@-]{0,127}$"
