# shellcheck shell=bash
# Sourced by ./run, ./check and .ci/run: provides the pinned toolchain and builds with it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
preset=${RECON_PRESET:-default}
build=$root/build
[ "$preset" = default ] || build=$root/build-$preset

cache=${RECON_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/recon}
prefix=$cache/env-$(sha256sum <"$root/environment.yml" | cut -c1-12)

create_environment() {
  local tool
  tool=$(command -v "${MAMBA_EXE:-micromamba}" || command -v mamba || command -v "${CONDA_EXE:-conda}") || {
    cat >&2 <<'MESSAGE'
recon takes its compiler and libraries from conda-forge, and needs micromamba, mamba or conda for that.
None is on the PATH. micromamba is one file and needs no root rights:
  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
Install it, then repeat this command.
MESSAGE
    return 2
  }
  echo "Creating the build environment in $prefix (once; about 5 GB)" >&2
  rm -rf "$prefix"
  "$tool" env create --yes --quiet --prefix "$prefix" --file "$root/environment.yml" >&2
  touch "$prefix/.complete"
}

use_environment() {
  if [ ! -e "$prefix/.complete" ]; then
    mkdir -p "$cache"
    (
      flock 9
      [ -e "$prefix/.complete" ] || create_environment
    ) 9>"$prefix.lock"
  fi
  # Flags left by another activated environment would mix its headers and libraries into this build.
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS
  export CONDA_PREFIX=$prefix PATH=$prefix/bin:$PATH
}

# build_targets [TARGET...]: silent when nothing has changed.
build_targets() (
  set -o pipefail
  cd "$root" || exit
  mkdir -p "$build"
  exec 9>"$build/.lock"
  flock 9
  if [ "$(cat "$build/.environment" 2>/dev/null)" != "$prefix $root" ]; then
    cmake --preset "$preset" --fresh --log-level=WARNING >&2
    echo "$prefix $root" >"$build/.environment"
  fi
  ninja -C "$build" "$@" | sed -u -E '/^ninja: (Entering|no work)|Re-checking globbed/d' >&2
)
