#!/bin/sh
set -eu
# Hashed, so that no character of a password means anything to sed or Redis.
hashed() { tr -d '\r\n' < "/run/glasslog/$1" | sha256sum | cut -d ' ' -f 1; }
sed -e "s/SERVICES_HASH/$(hashed services)/" -e "s/FEED_HASH/$(hashed feed)/" \
  /etc/glasslog/users.acl > /tmp/users.acl
# Nothing is saved: all of it comes back from the store.
exec redis-server --bind 0.0.0.0 --port 6379 --aclfile /tmp/users.acl --dir /tmp --save '' "$@"
