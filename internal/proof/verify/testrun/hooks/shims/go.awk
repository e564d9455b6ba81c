# Reads "go test -v=test2json", whose result lines start with ^V. Logs the lines that name tests,
# packages and places, and the messages that follow them. It prints the rest the way go test does with or without -v.

BEGIN { logfile = ENVIRON["LOG"]; printf "" > logfile; limit = 5000 }

# release prints, or drops, what a test has logged.
function release(test, wanted,    i) {
	for (i = 1; i <= count[test]; i++) {
		if (wanted) print held[test, i]
		delete held[test, i]
	}
	delete count[test]
}

function finish(wanted,    test) {
	for (test in count) if (test != "") release(test, wanted)
	release("", wanted)
	current = ""
}

function plain(line,    owner) {
	if (line ~ /\.go:[0-9]+|^got:$/) following = 200
	if (following-- > 0 || line ~ /^(ok  |FAIL|\?   )\t|^\{"|^testing: warning|^panic: |^fatal error: /) print line > logfile
	if (verbose) { print line; return }
	if (line ~ /^(ok  |FAIL|\?   )\t|^\t[^\t]+\t\tcoverage: /) { finish(line ~ /^FAIL/); print line; fflush(); return }
	owner = line ~ /^    / ? current : ""
	if (owner == "" && !listed) { print line; return }
	hold(owner, line)
}

function hold(owner, line) {
	held[owner, ++count[owner]] = line
	if (count[owner] >= limit) release(owner, 1)
}

# failed puts a test's result line and log below its parent's, or prints them if it has none.
function failed(test, line,    parent, i) {
	for (parent = test; sub(/\/[^\/]*$/, "", parent);) if (parent in running) break
	if (!(parent in running)) { print line; release(test, 1); return }
	hold(parent, "    " line)
	for (i = 1; i <= count[test]; i++) hold(parent, "    " held[test, i])
}

function marked(line,    word, part, depth) {
	if (line ~ /^FAIL\t/) { plain(line); return }
	print "\026" line > logfile
	following = 0
	split(line, word, " ")
	if (word[1] == "===") {
		current = word[3]
		if (word[2] == "RUN") running[current] = 1
		if (verbose && word[2] != "NAME") print line
	} else if (word[1] == "---") {
		delete running[word[3]]
		if (verbose) {
			for (depth = split(word[3], part, "/"); depth > 1; depth--) line = "    " line
			print line
		} else if (word[2] == "FAIL:") failed(word[3], line)
		release(word[3], 0)
	} else plain(line)
}

{
	at = index($0, "\026")
	if (at != 1) plain(at ? substr($0, 1, at - 1) : $0)
	if (at) marked(substr($0, at + 1))
}

END { finish(1) }
