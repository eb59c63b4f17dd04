# This has no #! line, and shows its arguments.
cat >/dev/null
for word; do echo "[$word]"; done
