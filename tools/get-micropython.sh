#!/bin/sh
# Unpacks Debian 13's source package of MicroPython as the folder $1. It needs no root, and leaves the system's apt
# lists alone. apt checks the archive's signature against Debian's keyring.
set -eu
target=$(realpath -m "$1")
work=$target.download
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Created-By: Packages' | head -n 1)
if [ -z "$mirror" ]; then
    echo "apt knows no Debian mirror: run apt-get update, or set MPY_DIR to a checkout of MicroPython" >&2
    exit 1
fi

rm -rf "$work"
mkdir -p "$work/lists/partial"
cd "$work"
echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
set -- -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work"
apt-get "$@" --error-on=any update
apt-get "$@" source micropython
mv micropython-*/ "$target"
rm -rf "$work"
