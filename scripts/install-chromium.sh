#!/usr/bin/env bash
# Installs Debian's Chromium for the dashboard's tests, unless there is a browser that they can use.
set -euo pipefail
if [[ -n ${CHROMIUM:-} ]] || command -v chromium >/dev/null || command -v google-chrome >/dev/null; then exit; fi
if ! command -v apt-get >/dev/null; then
  echo 'no browser was found: install Chromium, or name its program in CHROMIUM' >&2
  exit 1
fi

apt=(timeout 600 env DEBIAN_FRONTEND=noninteractive apt-get -qq)
if ((EUID != 0)); then apt=(sudo "${apt[@]}"); fi
"${apt[@]}" update
"${apt[@]}" install --yes --no-install-recommends chromium >/dev/null
