#!/bin/sh
# Tare's guard. It puts the kubelet's old files back when a change is not confirmed, and needs no Tare process.
# It does nothing unless change/armed or change/undoing exists beside it.
#
#   guard.sh start      before each start of the kubelet: restores on the third, or after a reboot
#   guard.sh deadline   when the change has run out of time: restores, and restarts the kubelet
root=${0%/var/lib/tare/guard.sh}
cd "$root/var/lib/tare/change" 2>/dev/null || exit 0

holds() { # whether file $1 is as the copy $2, which is absent for a file that is absent
  if [ -e "$2" ]; then [ -e "$1" ] && [ "$(cat "$1" && echo .)" = "$(cat "$2" && echo .)" ]; else [ ! -e "$1" ]; fi
}

put_back() {
  [ -e "$2" ] || { rm -f "$1"; return; }
  # Starting from a copy of the file keeps its owner and mode.
  { [ ! -e "$1" ] || cp -p "$1" "$1.tare-old"; } && cat "$2" >"$1.tare-old" && sync "$1.tare-old" &&
    mv -f "$1.tare-old" "$1"
}

if [ -e armed ] && [ "$1" = start ] && [ "$(cat boot)" = "$(cat "$root/proc/sys/kernel/random/boot_id")" ]; then
  # Names, not a number in a file: a rename works on a full disk.
  mv starts.1 starts.2 2>/dev/null && exit 0
  mv starts.0 starts.1 2>/dev/null && exit 0
fi
# Tare confirms by renaming the same file, so only one of the two can win.
mv armed undoing 2>/dev/null || [ -e undoing ] || exit 0

outcome=undone
for entry in *.path; do
  [ -e "$entry" ] || continue
  file=$root$(cat "$entry")
  if holds "$file" "${entry%.path}.new"; then
    put_back "$file" "${entry%.path}.old" || outcome=undoing
    echo "tare guard: the change was not confirmed; putting back $file"
  elif ! holds "$file" "${entry%.path}.old"; then
    echo "tare guard: $file has been edited since; the next run of Tare takes its keys out"
  fi
done
[ $outcome = undoing ] || mv undoing undone 2>/dev/null

if [ "$1" = deadline ]; then
  systemctl reset-failed -- "$(cat unit)"
  systemctl --no-block restart -- "$(cat unit)"
fi
