# Shared by the scripts in this folder.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/.tools
cuda_wheels=$tools/cuda

# A toolkit that ci/setup brought comes first: it is only there if no other one served.
PATH=$cuda_wheels/nvidia/cu13/bin:$PATH

# Installs those of the named Debian packages that are missing.
install_packages() {
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Installs Python wheels into a folder, which appears only once all of them are in it.
install_wheels() {
  local folder=$1
  shift
  install_packages python3-pip
  echo "Installing $* into $folder" >&2
  rm -rf "$folder.partial"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check \
    --target "$folder.partial" "$@" >&2
  mv -T "$folder.partial" "$folder"
}

# Prints those of a campaign's arguments that its merge needs too, one a line.
merge_options() {
  local argument
  for argument; do
    [[ $argument != --only-new && $argument != --json ]] || echo "$argument"
  done
}

# These two chain with &&, since `set -e` does nothing inside `build ... || exit 2`.
configure() {
  "$root/ci/setup" && cmake -S "$root" --preset default --log-level=WARNING >/dev/null
}

# Builds the named CMake targets, or all. Progress goes to standard error.
build() {
  configure && cmake --build "$root/build" --parallel "$(nproc)" --target "${@:-all}" >&2
}
