"""Jobs' output, kept on their own machine: masked, compressed, and within a budget. docs/output.md has the rules.

A link writes with a `keeper.Keeper`. Any process finds an output in the `store`, and reads it as
an `output.KeptOutput`.
"""
