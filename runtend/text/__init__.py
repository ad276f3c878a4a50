"""What text means, known once. Nothing here does I/O or knows of jobs and sessions.

What was run:

- `shell` parses a command line, and `commands` says what its commands do.
- `calls` says what an agent's tool call does.

What came out:

- `output` knows errors, prompts, the verdicts of tests, and the notes of hosts.
- `signatures` weighs a job's lines, by a table that users can add to.

What is done with any text:

- `normalising` drops times and ids, so that two texts can be compared.
- `secrets` masks what must not leave the machine.
- `display` makes text safe and short enough to show.
"""
