#!/usr/bin/env bash
# Prints the path of promtool. conda-forge has none, so one that is not on PATH is unpacked from the distribution's
# package into the user's cache. That needs no root and starts no service.
set -euo pipefail
command -v promtool && exit

home="${XDG_CACHE_HOME:-$HOME/.cache}/shiftboss/programs/promtool"
if [[ ! -x $home/promtool ]]; then
  if ! command -v apt-get >/dev/null; then
    echo 'promtool is missing: install Prometheus, and put its promtool on PATH' >&2
    exit 1
  fi
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  mkdir -p lists/partial cache "$home"
  apt=(timeout 300 apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2
  # Newer releases give it a package of its own.
  "${apt[@]}" download promtool >/dev/null 2>&1 || "${apt[@]}" download prometheus >&2
  dpkg --extract ./*.deb unpacked
  mv unpacked/usr/bin/promtool "$home/promtool"
fi
echo "$home/promtool"
