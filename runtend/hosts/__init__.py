"""The programs that run agents. Each has a folder, and one row in `registry.py`.

The other folders hold what hosts share: `installing`, `judging`, `sidecar`, `tap`, `transcripts` and `trial`.
`terminal` serves a person who has no agent.
"""
