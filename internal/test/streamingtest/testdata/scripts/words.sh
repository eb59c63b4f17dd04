#!/bin/sh
# Prints each word with a count of 1, after the prefix $1.
exec awk -v prefix="$1" '{ for (i = 1; i <= NF; i++) print prefix $i "\t1" }'
