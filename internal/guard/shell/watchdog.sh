# Cleans up after a server that died without closing its shell.
# $1 is the prefix of the shell's marks and $2 its temporary folder. Each line of input lists the
# process groups that are running, and the input ends when the server does.
trap '' HUP INT TERM
groups=
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
for _ in 1 2 3 4 5 6 7 8; do
	marked=$(grep -ls "^Max file locks  *$1[0-9]\{8\} " /proc/[0-9]*/limits)
	[ -n "$marked" ] || break
	for file in $marked; do
		file=${file%/limits}
		kill -s KILL "${file#/proc/}"
	done
done
chmod -R u+rwx "$2"
rm -rf "$2"
