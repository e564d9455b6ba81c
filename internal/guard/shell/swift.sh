#!/bin/sh
# Stands before swift on PATH. SwiftPM starts a sandbox of its own, which macOS refuses inside another.
case $1 in
build | test | run | package)
	action=$1
	shift
	set -- "$action" --disable-sandbox "$@"
	;;
esac
IFS=:
set -f
for dir in $PATH; do
	if [ -x "$dir/swift" ] && ! [ "$dir/swift" -ef "$0" ]; then exec "$dir/swift" "$@"; fi
done
echo "swift: command not found" >&2
exit 127
