#!/bin/sh
# Stands in for Claude Code, doing what the test wrote into the agent's home.
case $0:$1 in
*/old:--version) exec echo '2.1.99 (Claude Code)' ;;
*:--version) exec echo '2.1.400 (Claude Code)' ;;
esac
exec sh "$HOME/cli.sh" "$@"
