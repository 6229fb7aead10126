#!/usr/bin/env bash
# Strict basedpyright on the source, laid out as the wheel has it. Arguments limit it to some paths, such as passes/device.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp -r "$root/tfdialect" "$stage"
cp -r "$root/passes" "$root/translate" "$root/tools" "$stage/tfdialect"
echo '{"typeCheckingMode": "strict", "enableExperimentalFeatures": true, "pythonVersion": "3.11"}' >"$stage/pyrightconfig.json"
cd "$stage"
paths=()
for path in "$@"; do paths+=("tfdialect/${path#tfdialect/}"); done
basedpyright --pythonpath "$(command -v python)" "${paths[@]}" | sed -E "s#$stage/(tfdialect/(passes|translate|tools)/)#\2/#; s#$stage/##"
