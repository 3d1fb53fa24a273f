#!/bin/sh
# Runs a command in an image's root directory under a restricted pod's rules: as process 1, as the given user, with a
# read-only root, no capabilities and no way to gain any. It shares this machine's network. It needs root.
#
# Usage: enter-image.sh ROOT UID:GID ACCOUNT_DIRECTORY TERMINATION_LOG NAME=VALUE... COMMAND...
set -eu
[ $$ = 1 ] || exec unshare --mount --pid --ipc --fork --kill-child "$0" "$@"
root=$1 user=$2 account=$3 message=$4
shift 4

# The image's /var/run is a link to /run.
secrets=$root/run/secrets/kubernetes.io/serviceaccount
mkdir -p "$secrets"
mount --bind "$root" "$root"
mount --bind --read-only "$account" "$secrets"
mount -t proc proc "$root/proc"
mount -t tmpfs -o mode=755 tmpfs "$root/dev"
install --mode=666 /dev/null "$message"
touch "$root/dev/termination-log" "$root/dev/null" "$root/dev/urandom"
mount --bind "$message" "$root/dev/termination-log"
for device in null urandom; do mount --bind "/dev/$device" "$root/dev/$device"; done
mount -o remount,bind,ro "$root"

# chroot needs the three capabilities that are left, and loses them when it changes its user.
exec setpriv --no-new-privs --inh-caps=-all --bounding-set=-all,+sys_chroot,+setuid,+setgid \
  chroot --userspec="$user" --groups= "$root" /usr/bin/env -i "$@"
