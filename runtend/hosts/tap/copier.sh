# Passes its input on whatever happens, and keeps a copy if it can. $1 starts the copy's name, and $2 is its kind.
# If $3 names a slot, the copy is left there at the end, for the session's link.
copy=$1$$
kind=$2
slot=$3
part=$copy
umask 077
set -C
true >"$copy" || exec cat

trap 'rm -f "$copy" "$part"' EXIT
trap exit HUP QUIT TERM
# bash goes on with the command after a Ctrl-C, unless its children die of it.
trap 'rm -f "$copy" "$part"; trap - INT; kill -INT $$' INT

# Counted after ours is made, so that commands which start together cannot exceed it.
set -- "$1"*
if [ $# -gt 12 ]; then
  rm -f "$copy"
  exec cat
fi

# 32 MB, or 64 MB where a block is 1,024 bytes. Past that, as on a full disk, tee goes on without the file.
trap '' XFSZ
ulimit -f 65536

# A host's sandbox may ignore SIGPIPE, and tee would then outlive a filter that was killed.
tee="tee -a"
if env --default-signal=PIPE true; then
  tee="env --default-signal=PIPE $tee"
fi

# Writing to a named pipe fails if nobody reads it. A sandbox's private slot has none, and ends with the sandbox.
link_is_alive() {
  [ ! -p "$slot/../pulse" ] || (exec 4<>"$slot/../pulse" 5>"$slot/../pulse" 4<&- && echo >&5)
}

# The filter's input ends only when this shell does, so the copy is in its slot before the command returns.
copy_to() {
  $tee "$1" && state=whole || state=cut
  [ -n "$slot" ] && link_is_alive || exit

  part=$slot/part.$$
  if [ "$kind" = named ]; then
    mv "$copy" "$part"
  else
    cat "$1" >"$part"
  fi && mv "$part" "$slot/$state.$$"
  exit
}

if [ "$kind" = named ]; then
  copy_to "$copy"
fi
{ rm -f "$copy"; copy_to /dev/fd/3; } 3>>"$copy"
exec cat # The file could not be opened.
