"""Long sweeps, crash tests and stand-ins. They are neither chapters nor part of the package."""
