#!/bin/bash
# make-image.sh [CACHE [PROGRAM|FOLDER...]]
# Prints the paths of a kernel and of its root, which it makes unless CACHE has it. If packages are
# missing, it prints their names and exits with 3. With no argument, it only looks for those.
set -euo pipefail
here=$(dirname "$0")
# A lab's shell has commands of its own in front of these.
PATH=/usr/sbin:/usr/bin:/sbin:/bin

readonly TOOLS=(qemu-system-x86 kmod cpio gcc libc6-dev)
readonly CONTENTS=(busybox bash iproute2 iputils-ping tcpdump ibverbs-providers ibverbs-utils rdmacm-utils perftest)
# Nothing names crc32_generic, which the ICRC needs, or rdma_ucm, which RDMA-CM does.
readonly MODULES=(virtio_pci virtio_net virtio_console qemu_fw_cfg crc32_generic rdma_rxe rdma_ucm 8021q)

missing=()
for package in "${TOOLS[@]}" "${CONTENTS[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
release=
while read -r kernel; do
  if [[ -r $kernel ]] && grep -qs /rdma_rxe.ko "/lib/modules/${kernel#*-}/modules.dep"; then release=${kernel#*-}; fi
done < <(printf '%s\n' /boot/vmlinuz-* | sort -V)
[[ -n $release ]] || missing+=(linux-image-amd64)
if ((${#missing[@]} > 0)); then
  echo "${missing[*]}"
  exit 3
fi
(($# > 0)) || exit 0
cache=$1
shift

key=$({
  stat -c '%n %s %Y' "/boot/vmlinuz-$release"
  dpkg-query -W libc6 "${CONTENTS[@]}"
  cat "$here"/*
  if (($# > 0)); then find -L "$@" -printf '%p %s %T@\n'; fi
} | sha256sum)
image=$cache/guest-${key:0:16}.cpio
printf '%s\n' "/boot/vmlinuz-$release" "$image"
[[ ! -e $image ]] || exit 0

step() { echo "  $*" >&2; }
copy() { cp -Ln --parents -t "$root" "$@"; }
root=$here/root
echo "Making the guests' image, which is then kept in $cache" >&2
mkdir -p "$root"/{bin,sbin,dev,etc,proc,root,run,sys,tmp,usr/local/bin}

step "1/4 Linux $release and its modules"
for module in "${MODULES[@]}"; do modprobe -S "$release" -i --show-depends "$module" 2>/dev/null || true; done |
  while read -r how path _; do [[ $how != insmod ]] || copy "$path"; done
copy "/lib/modules/$release"/modules.{order,builtin,builtin.modinfo}
depmod -b "$root" "$release"

step "2/4 rdma-core, perftest, iproute2 and tcpdump"
mapfile -t files < <(dpkg -L "${CONTENTS[@]}" |
  grep -E '/bin/(busybox|bash|ip|rdma|ss|ping|tcpdump|ibv?_.*|rping|ucmatose|udaddy|rdma_.*)$|/librxe-|/rxe\.driver$|^/(etc|usr/share)/iproute2/[a-z_]+$')
copy "${files[@]}"
for applet in $(busybox --list); do
  [[ -e $root/bin/$applet || -e $root/usr/bin/$applet ]] || ln -s "$(printf '%s\n' "${files[@]}" | grep /busybox$)" "$root/bin/$applet"
done
[[ -e $root/bin/bash ]] || ln -s /usr/bin/bash "$root/bin/bash"
ln -s /bin/env "$root/usr/bin/env"
ln -s /bin/modprobe "$root/sbin/modprobe"
install "$here/init.sh" "$root/init"
for name in sudo apt-get apt ssh; do install "$here/stand-in.sh" "$root/usr/local/bin/$name"; done
gcc -O2 -o "$root/sbin/agent" "$here/agent.c"
printf '%s\n' root:x:0:0::/root:/bin/bash tcpdump:x:1:1::/:/bin/false >"$root/etc/passwd"
printf '%s\n' root:x:0: tcpdump:x:1: >"$root/etc/group"
echo "PS1='\\u@\\h:\\w# '" >"$root/root/.bashrc"

step "3/4 their libraries${1:+, and your own programs}"
for own in "$@"; do
  if [[ -f $own && -x $own ]]; then cp -L "$own" "$root/usr/local/bin"; else cp -rL "$own" "$root/root"; fi
done
# glibc loads libgcc_s itself, when a thread is cancelled. ldd fails on whatever is no program.
copy "$(gcc -print-file-name=libgcc_s.so.1 | xargs realpath -s)"
{ find -L "${files[@]}" "$@" -type f -exec ldd {} + 2>/dev/null || true; } |
  sed -n 's/^\t\(.* => \)\?\(\/.*\) (0x.*/\2/p' | sort -u |
  while read -r library; do
    # One that is found through the program's own folder would not be, in the guest.
    if [[ $library =~ ^(/usr)?/lib ]]; then copy "$library"; else cp -L "$library" "$root/lib"; fi
  done

step "4/4 packing"
trap 'rm -f "$image.$$"' EXIT
(cd "$root" && find . -print0 | cpio --quiet -0 -o -H newc -R 0:0) >"$image.$$"
mv "$image.$$" "$image"
