"""Jobs' output, kept on their own machine: masked, compressed, and within a budget. docs/output.md has the rules.

Writing, in a link. A `keeper` puts raw bytes in a `backlog`. Its thread, held to an `allowance`, hands them to a
`scribe`, which passes them through `masking` and writes them within the job's `share` of the budget, sparing its
`faults`.

On disk. The `store` has a folder for each output, with its `about` file and its text in `segments`.

Reading, in any process. An `output` is made of `parts`: the kept text, and each log file, which is read `in_place`.
For a job that ran `elsewhere`, the only part is the monitor's last lines.
"""
