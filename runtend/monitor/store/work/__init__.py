"""Work in flight: streams, checks, messages and alarms, and the leases on them."""
