#!/usr/bin/env bash
# Runs a command in a network that has only loopback. Engines listen on every address, and look for a cloud.
exec unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' sh "$@"
