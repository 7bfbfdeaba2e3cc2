"""What every other package stands on: errors, options, limits, files and messages."""
