# shellcheck shell=bash
# Sourced by ./run, ./check and the other scripts: provides the pinned toolchain and builds with it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
preset=${RECON_PRESET:-default}
build=$root/build
[ "$preset" = default ] || build=$root/build-$preset

cache=${RECON_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/recon}

# prefix_for FILE: the folder of the environment that this environment.yml describes.
prefix_for() { echo "$cache/env-$(sha256sum <"$1" | cut -c1-12)"; }
prefix=$(prefix_for "$root/environment.yml")

# create_environment FILE FOLDER
create_environment() {
  local tool create
  if tool=$(command -v "${MAMBA_EXE:-micromamba}" || command -v mamba || command -v "${CONDA_EXE:-conda}"); then
    create=("$tool" env create --yes --quiet --file "$1" --prefix "$2")
  elif [ -n "${RECON_RATTLER_PYTHON:-}" ]; then
    # pip brings conda's library, as pyproject.toml asks.
    create=("$RECON_RATTLER_PYTHON" "$root/resources/packaging/wheel/create_environment.py" "$1" "$2")
  else
    cat >&2 <<'MESSAGE'
recon takes its compiler and libraries from conda-forge, and needs micromamba, mamba or conda for that.
None is on the PATH. micromamba is one file and needs no root rights:
  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
Install it, then repeat this command.
MESSAGE
    return 2
  fi
  echo "Creating the environment of $1 in $2 (once; up to 5 GB)" >&2
  rm -rf "$2"
  "${create[@]}" >&2 && touch "$2/.complete"
}

# provide_environment FILE: creates it unless it is there.
provide_environment() {
  local folder
  folder=$(prefix_for "$1")
  [ ! -e "$folder/.complete" ] || return 0
  mkdir -p "$cache"
  (
    flock 9
    [ -e "$folder/.complete" ] || create_environment "$1" "$folder"
  ) 9>"$folder.lock"
}

use_environment() {
  provide_environment "$root/environment.yml" || return
  # Flags left by another activated environment would mix its headers and libraries into this build.
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS
  # These would have it use another Python, or that one's packages.
  unset VIRTUAL_ENV PYTHONHOME PYTHONPATH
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
