#!/bin/sh
# Print the bytes of code and data that gcc makes of its arguments.
set -e
object=$(mktemp)
trap 'rm -f "$object"' EXIT
gcc -c "$@" -o "$object"
size -A "$object" | awk '/^\.(text|data)/ { bytes += $2 } END { print bytes }'
