"""Timings beside their rivals, and the suite on which the defaults are judged."""
