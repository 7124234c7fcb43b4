#!/bin/sh
# Prints what a customer pays, in cents: price.sh CENTS PERCENT_OFF
cents=$1
off=$2
echo $((cents - off))
