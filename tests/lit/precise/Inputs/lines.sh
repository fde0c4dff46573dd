#!/bin/sh
# lines.sh STORE COMMAND...
store=$1
shift
rm -rf "$store"
INSTRLOWER_STORE=$store "$@" >&2
exec "$FRONT_END" report --profile="$store" --include='*/precise/*' --lcov=-
