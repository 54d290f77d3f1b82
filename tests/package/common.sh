# Starts a test of the package that is installed at $1, in an empty folder.
# shellcheck shell=bash
set -euo pipefail

prefix=$1
PATH=$prefix/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export XDG_CACHE_HOME=$work/cache

# expect STATUS PATTERN COMMAND...
expect() {
  local status=0
  "${@:3}" >output 2>&1 || status=$?
  if [[ $status != "$1" ]] || ! grep -Eq "$2" output; then
    cat output
    echo "expected status $1 and /$2/, got status $status from: ${*:3}"
    exit 1
  fi
}
