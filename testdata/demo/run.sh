#!/bin/sh
# Runs a goal on a copy of the sample project. Usage: run.sh GOALPOST SCRIPTED_MODEL
set -eu
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$here/project" "$scratch/slug"
cd "$scratch/slug"

echo "Only the model is scripted, from testdata/demo/model.json: no key is used and nothing leaves this machine."
echo "The tools, the sandbox, the checks and the verdict are real. The model's first \"done\" is false."
echo
# With no terminal to ask, Goalpost approves the criteria itself. The copy is thrown away, so the
# demo may run without a sandbox on a system that has none.
permissions=auto
GOALPOST_HOME="$scratch/home" "$1" doctor 2>&1 | grep -q 'sandbox.*none' && permissions=full
"$2" -script "$here/model.json" -home "$scratch/home" -- env GOCACHE="$(go env GOCACHE)" \
	"$1" goal --permissions "$permissions" "Make slugs clean: one hyphen between words, and no punctuation." </dev/null
echo
find "$scratch/home" -name report.md -exec cat {} +
