#!/usr/bin/env bash
# Fetches into .tools/act all that the run under act needs, since that run has no network.
set -euo pipefail
cd "$(dirname "$0")/../.."
uv=${1:?give the path of uv} tools=$PWD/.tools/act

from_conda() {
  local prefix=$tools/$1
  shift
  [[ $(cat "$prefix/asked" 2>/dev/null) != "$*" ]] || return 0
  command -v micromamba >/dev/null || { echo "Install micromamba, which fetches act." >&2; exit 1; }
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/asked"
}

locked() { "$uv" export --quiet --locked --no-emit-project "$@"; }

download() {
  "$tools/new/bin/python" -m pip download --quiet --no-deps --require-hashes \
    --requirement /dev/stdin --dest "$tools/packages" "$@"
}

from_conda old python=3.10 pytest # the project's own, as on Ubuntu 22.04
from_conda new python=3.13 pip act=0.2.87

rm -rf "$tools/packages"
locked --no-default-groups --extra runner --group build | download
# The action takes the static build of uv.
locked --only-group installer | download --platform "musllinux_1_1_$(uname -m)"
touch "$tools/fetched"
