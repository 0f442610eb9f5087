#!/usr/bin/env bash
# `kg build` under the name, and with the flags, of llm-wiki-memory-template's script.
# As there, the outputs go to build/ beside this file.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
kg=kg # A copy of this file outside the checkout uses the installed command.
if [[ -f $here/kg/wiki.py ]]; then
  make --silent --no-print-directory -C "$here" setup >&2
  kg=$here/.venv/bin/kg
fi
exec "$kg" build --out "$here/build" "$@"
