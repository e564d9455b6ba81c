# Sourced by each stand-in. Takes their folder off PATH, so that the real program is found next.
here=${0%/*}
rest=:$PATH:
while case $rest in *":$here:"*) true ;; *) false ;; esac; do
	rest=${rest%%":$here:"*}:${rest#*":$here:"}
done
rest=${rest#:}
PATH=${rest%:}

# open_log RUNNER sets $log, and fails if nobody is recording. Runs that tests start are not recorded.
open_log() {
	[ -w "$GOALPOST_TEST_LOG" ] || return
	log=$GOALPOST_TEST_LOG/$$.$1
	unset GOALPOST_TEST_LOG
}

# filtered FILTER COMMAND... pipes the command through the filter and exits with the command's status.
filtered() {
	filter=$1
	shift
	{
		"$@"
		echo $? >"$log.status"
	} | "$filter"
	read -r status <"$log.status" || status=141
	exit "$status"
}
