"""The live code on saved logs and sessions, with a simulated clock and no monitor."""
