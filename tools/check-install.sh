#!/usr/bin/env bash
# Installs the last commit into a clean environment outside the checkout, in each of three ways, and tries it there.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$checkout" source
"${PYTHON:-python3}" -m venv tools
tools/bin/pip install --quiet build
tools/bin/python -m build --outdir dist source >build.log 2>&1 || { cat build.log; exit 1; }
mv source committed # nothing may lean on where it was built
"${PYTHON:-python3}" -m venv clean

for origin in dist/*.whl dist/*.tar.gz "git+file://$checkout"; do
    clean/bin/pip install --quiet "$origin"
    installed=$(echo clean/lib/*/site-packages/driftlet)
    diff -r -x __pycache__ -x '_native.*' -x firmware committed/host/driftlet "$installed"
    diff -r -x __pycache__ committed/firmware "$installed/firmware"
    clean/bin/driftlet demo 2>/dev/null | grep 'Retrained: 1,.*Recalled on the device: 2'
    clean/bin/python -c 'import numpy; from driftlet.data import simulate; numpy.savez("rig", x=simulate.rig("healthy", 10, 600))'
    clean/bin/driftlet train rig.npz -o model --report report.html >/dev/null 2>&1
    clean/bin/driftlet export model -o exported
    clean/bin/driftlet flash model --board nano33ble --rate 476 --axes z --unit counts --only write -o project
    find project -name driftlet_monitor.c | grep .
    clean/bin/driftlet budget model >/dev/null
    { clean/bin/driftlet tune rig.npz 2>&1 || true; } | grep -F 'driftlet[tune]'
    echo "ok: $origin"
    clean/bin/pip uninstall --quiet --yes driftlet
    rm -rf model exported project
done
