# What .ci/run and .ci/long share. They set time_limit, in seconds, and then source this.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tools=${XDG_CACHE_HOME:-$HOME/.cache}/howdah/ci
PATH=$PATH:/usr/sbin
failed=()
running=
installing=

# Jobs are built without cgo. With the tests built alike, the libraries are compiled once for both.
export CGO_ENABLED=0
# The test against release 1 fails, and does not skip, if git has no history.
export HOWDAH_TEST_CI=1
# No test may look for a machine's role.
export AWS_EC2_METADATA_DISABLED=true

# Test clusters live under TMPDIR, so those of a test that was cut off can be found.
TMPDIR=$(mktemp -d /tmp/ci.XXXXXX)
export TMPDIR
chmod 755 "$TMPDIR"
export S3_DIR=$TMPDIR/s3

stop() { if [ -n "$1" ]; then kill "$1" && wait "$1"; fi || true; }

clean_up() {
  local pids
  stop "$running"
  stop "$installing"
  while IFS= read -r -d '' pids; do
    CLUSTER_DIR=${pids%/pids} testdata/cluster/cluster stop || true
  done < <(find "$TMPDIR" -type d -name pids -prune -print0)
  testdata/s3/server stop || true
  chmod -R u+w "$TMPDIR"
  rm -rf "$TMPDIR"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

step() { # Runs a command in the time that is left. `timeout` passes signals on to all that the command started.
  local started=$SECONDS status=0
  if ((SECONDS >= time_limit)); then echo "== no time left for: $*" && return 1; fi
  echo "== $*"
  timeout --kill-after=10 $((time_limit - SECONDS)) "$@" </dev/null &
  running=$!
  wait "$running" || status=$?
  running=
  echo "== exit status $status after $((SECONDS - started)) s"
  return "$status"
}

check() { step "$@" || failed+=("$*"); }

has() { command -v "$1" >/dev/null; }

apt_install() {
  local as_root=()
  (($#)) || return 0
  ((EUID == 0)) || as_root=(sudo -n)
  step "${as_root[@]}" apt-get update -qq || return
  step "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}

install_java() {
  [[ $(javac -version 2>&1) =~ javac\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 17)) || apt_install openjdk-17-jdk-headless
}

install_hadoop() { install_java && { has mvn || apt_install maven; } && step testdata/cluster/cluster jars; }

cluster_packages() { # Those whose tests differ under the tag.
  local format='{{.ImportPath}} {{.TestGoFiles}} {{.XTestGoFiles}}'
  comm -13 <(go list -f "$format" ./... | sort) <(go list -tags cluster -f "$format" ./... | sort) | grep -F _test.go | cut -d' ' -f1
}

with_hadoop() { # Takes flags and packages. The packages take turns, as there is room for one cluster.
  check go test -vet=off -tags cluster -p 1 -timeout "${time_limit}s" -count 1 "$@"
}

with_s3() { # Runs a command with a real S3 server up.
  step testdata/s3/server start || { failed+=("starting the S3 server") && return; }
  HOWDAH_TEST_S3=http://127.0.0.1:${S3_PORT:-18300} "$@"
  testdata/s3/server stop
}

finish() {
  if ((${#failed[@]})); then
    printf 'FAILED: %s\n' "${failed[@]}"
    exit 1
  fi
  echo "All checks passed in $SECONDS s."
}
