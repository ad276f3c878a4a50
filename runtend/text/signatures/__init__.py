"""The table of a job's lines that mean something. `signatures.toml` is the table, and explains its fields."""

from runtend.text.signatures.loading import built_in
from runtend.text.signatures.matches import NOTHING, Matches
from runtend.text.signatures.signature import DEFAULT_KIND, DEFAULT_WEIGHT, FAILURES, GRAVE, Signature, Weight
from runtend.text.signatures.table import Table, built_in_table, table_for

__all__ = [
    "DEFAULT_KIND",
    "DEFAULT_WEIGHT",
    "FAILURES",
    "GRAVE",
    "NOTHING",
    "Matches",
    "Signature",
    "Table",
    "Weight",
    "built_in",
    "built_in_table",
    "table_for",
]
