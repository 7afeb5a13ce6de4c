# shellcheck shell=bash
# Finding a JDK and starting the jccl command on it, for the checkout and for the archive.

say() { printf 'jccl: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# Reads the JDK's release file, which is far quicker than asking java.
is_recent_jdk() {
  [[ -x $1/bin/javac && -r $1/release ]] &&
    [[ $(<"$1/release") =~ JAVA_VERSION=\"([0-9]+) ]] &&
    ((BASH_REMATCH[1] >= 25))
}

# Points JAVA_HOME at a JDK 25 or later.
use_jdk() {
  local home on_path
  on_path=$(readlink -f "$(command -v javac)") || true
  for home in "${JAVA_HOME:-}" "${on_path%/bin/javac}" /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* \
    /opt/java/* /opt/*jdk* ~/.sdkman/candidates/java/* ~/.jdks/* ~/.asdf/installs/java/* \
    ~/.local/share/mise/installs/java/*; do
    if is_recent_jdk "$home"; then
      export JAVA_HOME=$home
      return
    fi
  done
  die "JCCL needs a JDK 25 or later, and there is none in JAVA_HOME, on PATH or in /usr/lib/jvm.
Install one (apt install openjdk-25-jdk-headless, sdk install java 25-tem, or a download from
https://adoptium.net), and set JAVA_HOME if it goes somewhere unusual."
}

# Usage: exec_jccl JARS ARGUMENTS...
exec_jccl() {
  # This JVM only starts others, so it is tuned to start quickly.
  exec "$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -XX:-UsePerfData --enable-native-access=io.jccl.cli \
    --module-path "$1" --module io.jccl.cli/io.jccl.cli.Main "${@:2}"
}
