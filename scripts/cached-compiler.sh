#!/usr/bin/env bash
# A compiler launcher with which all builds one level under a checkout share one ccache, wherever the checkout is.
CCACHE_BASEDIR=${PWD%/*} CCACHE_NOHASHDIR=1 exec ccache "$@"
