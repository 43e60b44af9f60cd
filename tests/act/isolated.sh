#!/bin/sh
# Runs a command with only loopback, and with no terminals to be had. GitHub gives a step none,
# and with one act can lose the last lines of a step that fails.
exec unshare --map-root-user --net --mount sh -ec '
  ip link set lo up
  mount --bind /dev/null /dev/ptmx
  exec "$@"' isolated "$@"
