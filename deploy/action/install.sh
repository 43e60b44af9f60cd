# shellcheck shell=bash
# Installs Flakewarden for one CI job, and prints the path of its interpreter.
#
# It writes only under RUNNER_TEMP, and takes uv and every package at the version and hash in
# uv.lock. setup-uv would not do: it always exports UV_PYTHON_INSTALL_DIR to the job's later steps.
# This has to run in macOS's bash 3.2 and in Git's bash on Windows.
set -euo pipefail
exec 3>&1 >&2

fail() {
  echo "::error::Flakewarden could not be installed. $1"
  exit 1
}

has() { command -v "$1" >/dev/null; }

# `D:/a/b` is understood both by bash and by Windows programs.
forward() { if [[ $RUNNER_OS == Windows ]]; then tr '\134' / <<<"$1"; else echo "$1"; fi; }

# Settings that are meant for the project go. Those that say how to reach the network stay.
forget_the_project() {
  local name
  for name in ${!UV_*} ${!PYTHON*} ${!HATCH_*} ${!SETUPTOOLS_*} VIRTUAL_ENV CONDA_PREFIX; do
    case $name in
      UV_DEFAULT_INDEX | UV_INDEX_URL | UV_INDEX_*_USERNAME | UV_INDEX_*_PASSWORD | UV_*_MIRROR*) ;;
      UV_HTTP_* | UV_INSECURE_HOST | UV_NATIVE_TLS | UV_SYSTEM_CERTS | UV_TLS_*) ;;
      UV_PYTHON_DOWNLOADS_JSON_URL) ;;
      *) unset "$name" ;;
    esac
  done
}

# The team's package index, if it has one.
mirror() {
  local index=${UV_DEFAULT_INDEX:-${UV_INDEX_URL:-${PIP_INDEX_URL:-}}}
  if [[ -z $index ]] && has python3; then
    index=$(python3 -m pip config list 2>/dev/null | tr -d '\r' |
      sed -n -E "s/^(global|install)\.index-url='(.*)'$/\2/p" | tail -n 1) || true
  fi
  echo "$index"
}

download() {
  if has curl; then
    curl --fail --silent --show-error --location --netrc-optional --retry 3 --connect-timeout 30 "$1"
  elif has python3; then
    python3 -c 'import sys, urllib.request as web
sys.stdout.buffer.write(web.urlopen(sys.argv[1], timeout=60).read())' "$1"
  else
    echo "There is neither curl nor python3 to download with. Install one in an earlier step." >&2
    return 1
  fi
}

unpack() {
  if has unzip; then
    unzip -p "$1" "$2"
  elif has python3; then
    python3 -c 'import sys, zipfile
sys.stdout.buffer.write(zipfile.ZipFile(sys.argv[1]).read(sys.argv[2]))' "$1" "$2"
  else # git brings perl
    perl -MIO::Uncompress::Unzip=unzip -e 'unzip($ARGV[0], "-", Name => $ARGV[1]) or exit 1' "$1" "$2"
  fi
}

sha256() { if has sha256sum; then sha256sum; else shasum -a 256; fi | cut -c 1-64; }

# Where an index keeps one of uv's files. A link to its own host gets its credentials.
address_in() {
  local index link origin host
  index=$(sed -E 's,^[A-Za-z0-9_.-]+=,,; s,/+$,,' <<<"$1") # uv allows NAME=URL
  link=$(download "$index/uv/" | grep -o "href=[\"'][^\"'#]*$2[^\"'#]*" | sed -n '1s/^href=.//p') ||
    return
  link=${link//amp;/} # of &amp;
  origin=$(cut -d / -f 1-3 <<<"$index")
  host=${origin/:*@/://}
  case $link in
    "$host"/*) echo "$origin${link#"$host"}" ;;
    *://*) echo "$link" ;;
    /*) echo "$origin$link" ;;
    *) echo "$index/uv/$link" ;;
  esac
}

# uv's wheel is a zip file that holds one program, so this needs no Python.
get_uv() {
  local platform row url file
  case $RUNNER_OS-$RUNNER_ARCH in
    Linux-X64) platform=musllinux_1_1_x86_64 ;; # static, so it runs in any container
    Linux-ARM64) platform=musllinux_1_1_aarch64 ;;
    Linux-ARM) platform=musllinux_1_1_armv7l ;;
    macOS-X64) platform='macosx_[0-9_]*_x86_64' ;;
    macOS-ARM64) platform='macosx_[0-9_]*_arm64' ;;
    Windows-X64) platform=win_amd64 ;;
    Windows-X86) platform=win32 ;;
    Windows-ARM64) platform=win_arm64 ;;
    *) fail "The action does not know $RUNNER_OS on $RUNNER_ARCH. Install it in a step of your own." ;;
  esac
  row=$(grep -m 1 "/uv-[^/]*$platform\.whl\"" "$root/uv.lock") ||
    fail "The action's repository needs Flakewarden's uv.lock at its top."
  url=$(cut -d '"' -f 2 <<<"$row")
  file=${url##*/}
  if [[ -n $index ]]; then
    url=$(address_in "$index" "$file") || fail "Your package index gave no $file. $other_index"
  fi
  download "$url" >uv.zip || fail "$file could not be downloaded. $other_index"
  [[ $row == *"\"sha256:$(sha256 <uv.zip)\""* ]] ||
    fail "$file does not have the hash in uv.lock. $other_index"
  unpack uv.zip "${file%%-py3-*}.data/scripts/uv$exe" >"uv$exe" ||
    fail "$file could not be unpacked. Install unzip in an earlier step."
  chmod +x "uv$exe"
}

uv() { "$home/uv$exe" --quiet --no-config --cache-dir "$home/cache" "$@"; }

locked() { uv export --project "$root" --python "$python" --frozen --no-emit-project "$@"; }

# A path or a command that the workflow names is meant as seen from the workspace.
in_workspace() { (cd "$workspace" && "$@"); }

make_environment() {
  local venv=(uv venv --no-project --python-preference system "$home/venv" --python)
  export UV_PYTHON_INSTALL_DIR=$home/pythons UV_PYTHON_INSTALL_BIN=0 UV_PYTHON_INSTALL_REGISTRY=0
  if [[ -n $wanted ]]; then
    in_workspace "${venv[@]}" "$wanted" &&
      "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' && return
    fail "The input \`python\` must name Python 3.11 or later. Leave it out, and one is found."
  fi
  # These are the interpreters for which uv.lock has wheels. With `+gil`, uv would download none.
  local oldest=3.11
  if [[ $RUNNER_OS-$RUNNER_ARCH == Windows-ARM64 ]]; then oldest=3.12; fi
  "${venv[@]}" "cpython>=$oldest,<3.15" ||
    fail "There is no Python $oldest to 3.14, and none could be downloaded. Name one with the input \`python\`, or set UV_PYTHON_INSTALL_MIRROR."
}

install_packages() {
  local install=(uv pip install --python "$python")
  local pinned=(--build-constraints build.txt --require-build-hashes --no-deps)
  locked --only-group build >build.txt &&
    locked --no-default-groups ${extra:+--extra "$extra"} >packages.txt &&
    "${install[@]}" "${pinned[@]}" --require-hashes --requirements packages.txt || return
  if [[ -n $source ]]; then
    # The second argument only adds the extra. Another version may need other packages.
    in_workspace "${install[@]}" "$source" ${extra:+"flakewarden[$extra]"}
  else
    "${install[@]}" "${pinned[@]}" "$root"
  fi
}

wanted=${FLAKEWARDEN_PYTHON:-} source=${FLAKEWARDEN_SOURCE:-} extra=${FLAKEWARDEN_EXTRA:-}
other_index="Name an index that mirrors PyPI in UV_DEFAULT_INDEX, in this step's \`env\`."
workspace=$PWD
root=$(forward "$GITHUB_ACTION_PATH")/../..
# A second use in one job finds the first's work. Another job does not, if the runner left it there.
key=$(sha256 <<<"$GITHUB_RUN_ID $GITHUB_RUN_ATTEMPT $GITHUB_JOB $root $wanted $source $extra")
home=$(forward "$RUNNER_TEMP")/flakewarden-tool-${key:0:8}
exe='' python=$home/venv/bin/python
if [[ $RUNNER_OS == Windows ]]; then exe=.exe python=$home/venv/Scripts/python.exe; fi

if ! [[ -e $home/installed && -x $python ]]; then
  rm -rf "$home"
  mkdir -p "$home"
  cd "$home" # away from the project's .python-version, which pyenv's shims read too
  forget_the_project
  index=$(mirror)
  unset UV_DEFAULT_INDEX UV_INDEX_URL
  if [[ -n $index ]]; then export UV_DEFAULT_INDEX=$index; fi
  export UV_TLS_CA_STORE=${UV_TLS_CA_STORE:-system,bundled} # as pip does, for a company's proxy
  get_uv
  make_environment
  install_packages || fail "The lines above say why. If a package is out of reach: $other_index"
  touch installed
fi
echo "$python" >&3
