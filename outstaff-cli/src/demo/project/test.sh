#!/bin/sh
# The shop's tests. Each line is: expect RESULT CENTS PERCENT_OFF
expect() {
    got=$(sh price.sh "$2" "$3")
    [ "$got" = "$1" ] || { echo "FAIL: $3% off $2 should be $1, not $got"; exit 1; }
}

expect 2000 2000 0
expect 1500 2000 25
echo "All tests pass."
