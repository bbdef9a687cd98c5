#!/usr/bin/env bash
# Runs a command in a network that has only loopback. Engines listen on every address, and look for a cloud.
# shellcheck disable=SC2016 # the inner shell expands them
exec unshare --net --map-root-user sh -c 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"' sh "$@"
