#!/bin/sh
# Stands in for Claude Code, doing what the test wrote into the agent's home.
exec sh "$HOME/cli.sh" "$@"
