#!/usr/bin/env bash
# Builds an archive for this machine's platform into dist/, and on Linux a Debian package. Both have the engine inside.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

version=${VERSION:-$(git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo "v0.0.0-$(TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M%S --format=%cd-%h)")}
if [[ ! $version =~ ^v[0-9][0-9A-Za-z.+-]*$ ]]; then
  echo "VERSION must be such as v1.2.3, not $version" >&2
  exit 1
fi
system=$(go env GOHOSTOS) arch=$(go env GOHOSTARCH)
name=plimsoll-$version-$system-$arch

mkdir -p dist
work=$(mktemp -d dist/work.XXXXXX)
trap 'rm -rf "$work"' EXIT
files=$work/$name

go build -trimpath -ldflags "-X main.release=$version" -o "$files/plimsoll" ./cmd/plimsoll
install -m 644 "$("$files/plimsoll" engine)" "$files/libchdb.so"
cp -R LICENSE README.md CHANGELOG.md docs deploy/plimsoll.service "$files/"
tar -C "$work" --owner=0 --group=0 -czf "dist/$name.tar.gz" "$name"
echo "dist/$name.tar.gz"

if [ "$system" != linux ] || ! command -v dpkg-deb >/dev/null; then
  echo 'There is no Debian package, since that needs Linux and dpkg-deb.' >&2
  exit
fi
root=$work/root
install -d "$root"/{DEBIAN,opt/plimsoll,usr/bin,usr/share/doc,lib/systemd/system}
mv "$files"/{plimsoll,libchdb.so} "$root/opt/plimsoll/"
mv "$files/plimsoll.service" "$root/lib/systemd/system/"
mv "$files/LICENSE" "$files/copyright"
mv "$files" "$root/usr/share/doc/plimsoll"
ln -s /opt/plimsoll/plimsoll "$root/usr/bin/plimsoll"
install -m 755 deploy/debian/{postinst,prerm} "$root/DEBIAN/"

# To Debian, what follows a tilde comes before the release. git describe's commits after one are marked with a plus.
debian_version=$(sed -E 's/^v//; s/-([0-9]+-g[0-9a-f]+)/+\1/; s/^([0-9.]+)-/\1~/; s/-/./g' <<<"$version")
{
  cat deploy/debian/control
  printf 'Version: %s\nArchitecture: %s\nInstalled-Size: %s\n' "$debian_version" "$arch" "$(du -sk "$root" | cut -f1)"
} >"$root/DEBIAN/control"
dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "dist/plimsoll_${debian_version}_$arch.deb" >/dev/null
echo "dist/plimsoll_${debian_version}_$arch.deb"
