# shellcheck shell=bash
# What the project's scripts share. Sourcing it sets $root, the checkout.

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/jccl
conda_ucx_version=1.22
conda_nvcc_version=13.0.88
conda_gradle_version=9.3

# shellcheck source=scripts/jdk.sh
source "$root/scripts/jdk.sh"

has() { command -v "$1" >/dev/null; }

need_maven() {
  has mvn || die "Building JCCL needs Maven, and there is no mvn on PATH.
Install it: apt install maven, sdk install maven, or a download from https://maven.apache.org."
}

# Runs Maven in the checkout, on the JDK that use_jdk found.
maven() {
  need_maven
  (cd "$root" && mvn -B "$@")
}

jars_are_fresh() {
  [[ -e $1/built ]] &&
    [[ -z $(find "$root"/pom.xml "$root"/{ccl-*,"$2"}/{pom.xml,src/main} -newer "$1/built" \
      -print -quit 2>/dev/null) ]]
}

# Sets $jars to a directory with a module's jar and those it depends on, building them if a source
# is newer. The profile has its own output directories, so it never disturbs a Maven run.
build_jars() {
  local module=$1 dir=$root/target/scripts/$1
  jars=$dir/lib
  jars_are_fresh "$dir" "$module" && return
  need_maven
  mkdir -p "$dir"
  (
    flock 9
    jars_are_fresh "$dir" "$module" && exit
    say "building $module"
    local made=$root/$module/target/scripts
    rm -rf "$dir/built" "${made:?}/lib"
    touch "$dir/begun" # So that an edit during the build counts as newer.
    if ! maven -q -Pscripts -pl "$module" -am package >"$dir/log" 2>&1 </dev/null 9>&-; then
      cat "$dir/log" >&2
      die "The build failed."
    fi
    cp "$made"/*.jar "$made/lib" && rm -rf "$jars" && mv "$made/lib" "$jars" &&
      mv "$dir/begun" "$dir/built"
  ) 9>"$root/target/scripts/lock"
}

# Usage: fetch_dependencies DIRECTORY
# Lists the jars that the directory's pom.xml asks for in its target/classpath.
fetch_dependencies() {
  [[ ! $1/target/classpath -nt $1/pom.xml ]] || return 0
  say "fetching the dependencies of ${1#"$root"/}"
  maven -q -f "$1/pom.xml" org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath \
    -Dmdep.outputFile="$1/target/classpath" -Dmdep.regenerateFile=true >&2
}

# Usage: conda_install PREFIX PACKAGE FILE
# Installs a package from conda-forge unless PREFIX has the file. Says why and fails if it cannot.
conda_install() {
  local prefix=$1 package=$2 file=$3 conda
  [[ ! -e $prefix/$file ]] || return 0
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    say "$package comes from conda-forge, but there is no micromamba, mamba or conda on PATH."
    return 1
  fi
  say "installing $package in $prefix"
  "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$package" >/dev/null </dev/null
}

# Exports CONDA_UCX_PREFIX if that UCX is there or can be installed. Otherwise unsets it and fails.
use_conda_ucx() {
  local prefix=${CONDA_UCX_PREFIX:-$cache/ucx-$conda_ucx_version}
  unset CONDA_UCX_PREFIX
  conda_install "$prefix" "ucx=$conda_ucx_version" lib/libucp.so.0 && export CONDA_UCX_PREFIX=$prefix
}

# Likewise CONDA_NVCC_PREFIX, with the compiler that made the shipped PTX, and the driver's header.
use_conda_nvcc() {
  local prefix=${CONDA_NVCC_PREFIX:-$cache/nvcc-$conda_nvcc_version}
  unset CONDA_NVCC_PREFIX
  conda_install "$prefix" "cuda-nvcc-impl=$conda_nvcc_version" bin/nvcc &&
    export CONDA_NVCC_PREFIX=$prefix
}

# Exports GRADLE, the command, likewise.
use_conda_gradle() {
  local prefix=$cache/gradle-$conda_gradle_version
  conda_install "$prefix" "gradle=$conda_gradle_version" bin/gradle && export GRADLE=$prefix/bin/gradle
}
