#!/bin/bash
# belay's end on another machine. bash reads this from its stdin, and then the requests: see link.c.
#
#   BASE/NAME                the copy of the view, and of any other view while a command runs in that
#   BASE/.belay/copies/SLOT  those other copies
#   BASE/.belay/objects      packs of git's objects, which every copy borrows
#   BASE/.belay/SLOT.listN   what a copy held when belay last heard of it; N is 0 and 1 in turn
#
# Each process that belongs to a session carries a number in its soft limit on file locks, which Linux
# does not use. Unlike a variable or a process group, that stays with a daemon.

# Requests call the functions by name.
# shellcheck disable=SC2317

users_locale=${LC_ALL-}
LC_ALL=C
export LC_ALL
umask 022
unset TAR_OPTIONS CDPATH
input=/dev/null
declare -A turns

# tagged PATTERN: sets `pids`.
tagged() {
    pids=$(grep -lsE "^Max file locks +$1 " /proc/[0-9]*/limits)
    pids=${pids//[^0-9$'\n']/}
}

# Until none is left but the dead that nobody has waited for.
kill_tagged() {
    local pids last=
    while tagged "$1" && [[ $pids && $pids != "$last" ]]; do
        # shellcheck disable=SC2086
        kill -KILL $pids 2>/dev/null
        last=$pids
    done
}

# Between commands, only a job's processes have a number other than 0 after the session's.
end_jobs() { kill_tagged "${session}0*[1-9][0-9]*"; }

# Whether a process that is not among those in $1 has the command's tag. This starts no program, so
# it is the quick way after a short command, within which no process id is used twice.
is_any_left() {
    local path lines
    for path in /proc/[0-9]*; do
        [[ $1 != *" $path "* ]] && mapfile lines <"$path/limits" && [[ ${lines[*]} == *" $tag "* ]] &&
            return 0
    done
    return 1
}

# join SESSION FOLDER KEY NAME: for a job, and as the first part of `begin`.
join() {
    session=$1
    base=${2:-${XDG_CACHE_HOME:-$HOME/.cache}/belay/remote}/$3
    own=$base/.belay
    front=$base/$4
}

# Ends what an earlier link left running, and removes the folders of sessions that were abandoned.
begin() {
    local tool
    join "$@"
    for tool in find tar sort sha256sum; do
        [[ $("$tool" --version 2>&1) =~ GNU|uutils ]] || { echo "It lacks GNU $tool." >&2; return 1; }
    done
    [[ -r /proc/self/limits ]] || { echo "It does not run Linux." >&2; return 1; }
    kill_tagged "${session}[0-9]{6}"
    ulimit -Sx "${session}000000"
    mkdir -p "${base%/*}" && (umask 077 && mkdir -p "$own") && cd "$base" || return
    if [[ -d $own/aside ]]; then
        erase "$front" && mv -T "$own/aside" "$front" || return
    fi
    erase "$own/copies" "$own"/*.list? && mkdir -p "$front" "$own/copies" || return
    : >"$own/view.list0" && : >"$own/listed" || return
    find "${base%/*}" -mindepth 3 -maxdepth 3 -mtime +13 -regextype posix-extended \
        -regex '.*/[0-9a-f]{12}/\.belay/listed' -print0 2>/dev/null |
        while IFS= read -rd '' old; do erase "${old%/.belay/listed}"; done
    printf %s "$base"
}

erase() {
    rm -rf -- "$@" 2>/dev/null || { chmod -R u+rwX -- "$@" 2>/dev/null; rm -rf -- "$@"; }
}

# end SESSION FOLDER KEY NAME
end() {
    join "$@"
    cd / && erase "$base"
}

# Goes to a copy. One that has gone must not pass for one whose files were deleted.
enter() {
    turn=${turns[$1]:-0}
    list=$own/$1.list$turn
    spare=$own/$1.list$((!turn))
    [[ -f $list ]] || { echo "$base is gone." >&2; return 1; }
    if [[ $1 == view ]]; then cd "$front" || return; else cd "$own/copies/$1" || return; fi
}

# find's arguments for the records that replies.c reads. The owner gets back the right to read.
records=(
    \( -type d ! -perm -700 -exec chmod -f u+rwx {} \; -o -type f ! -perm -400 -exec chmod -f u+r {} \; \) -false
    -o -type d ! \( -readable -executable \) -printf 'x,0, %p\0' -prune
    -o -type d -printf 'd,%m, %p\0'
    -o \( -type f -o -type l \) -printf '%y,%m,%s:%C@:%i %p\0'
)

# changes SLOT FOLDER...: the records that went, and after a tab those that came, but for FOLDERs.
changes() {
    local skipped=() folder
    enter "$1" || return
    for folder in "${@:2}"; do skipped+=(-path "$folder" -prune -o); done
    find . -mindepth 1 -ignore_readdir_race "${skipped[@]}" "${records[@]}" | sort -z >"$spare"
    [[ ${PIPESTATUS[*]} == "0 0" ]] && comm -z -3 "$list" "$spare" && : >"$own/listed" &&
        turns[$1]=$((!turn))
}

# The rest take SLOT, and paths that end in NUL as their input.

each_thousand() {
    local paths=() at
    mapfile -d '' paths <"$input"
    for ((at = 0; at < ${#paths[@]}; at += 1000)); do "$@" "${paths[@]:at:1000}" || return; done
}

list_alone() { find "$@" -maxdepth 0 "${records[@]}" 2>/dev/null || true; }
list_within() { find "$@" -ignore_readdir_race "${records[@]}" 2>/dev/null || true; }

relist() { enter "$1" && each_thousand list_within; }
hashes() { enter "$1" && { xargs -0r sha256sum -z -- <"$input" 2>/dev/null || true; }; }

# The records go too, or a folder that is made again would pass for no change.
remove() {
    enter "$1" && each_thousand list_within | sort -z >"$own/removed" && each_thousand erase &&
        comm -z -23 "$list" "$own/removed" >"$spare" && mv -T "$spare" "$list"
}

# Takes what belay has just sent as known, and so as no change.
note() {
    enter "$1" && each_thousand list_alone >"$own/sent" &&
        sort -zsu -t ' ' -k 2 "$own/sent" "$list" >"$spare" && sort -z -o "$list" "$spare" &&
        : >"$own/listed"
}

# tar ends with 1 if a file changed meanwhile. The next listing shows that.
pack() {
    enter "$1" || return
    tar -cf - --no-recursion --hard-dereference --ignore-failed-read --null --no-unquote -T "$input"
    (($? < 2))
}

# One file's content, and then 1 if that was all of it, or else 0.
print_file() { if [[ -f ./$1 && ! -L ./$1 ]] && cat "./$1"; then printf 1; else printf 0; fi; }
pack_one() { enter "$1" && each_thousand print_file; }

# Starts a copy from those files of the view's.
seed() {
    turns[$1]=0
    : >"$own/$1.list0" && mkdir "$own/copies/$1" || return
    pack view 2>/dev/null | tar -xpf - -C "$own/copies/$1" --warning=no-timestamp
}

# extract SLOT OPTION...: the input is an archive.
extract() {
    enter "$1" && tar -xpf "$input" --no-same-owner --warning=no-timestamp "${@:2}" && : >"$input"
}

list_packs() { find "$own/objects/pack" -name '*.idx' -printf '%f\n' 2>/dev/null || true; }

# store_pack NAME SIZE: the input is that file, unless the link broke on its way.
store_pack() {
    [[ $(stat -c %s "$input") == "$2" ]] && mkdir -p "$own/objects/pack" &&
        mv -T "$input" "$own/objects/pack/$1"
}

# borrow_packs SLOT: the input names the packs that stay.
borrow_packs() {
    local kept file name
    kept=" $(<"$input") "
    enter "$1" && mkdir -p "$own/objects/pack" .git/objects/{info,pack} || return
    for file in "$own"/objects/pack/*; do
        name=${file##*/pack-}
        [[ $kept == *" ${name%.*} "* ]] || erase "$file" || return
    done
    printf '%s\n' "$own/objects" >.git/objects/info/alternates
}

set_git_config() { enter "$1" && { [[ ! -d .git ]] || cat "$input" >.git/config; }; }
forget() { cd "$base" && erase "$own/copies/$1" "$own/$1".list* "$own/tmp" && : >"$own/input"; }
freshen() { erase "$own/tmp" "$own/outbox" && mkdir "$own/tmp" "$own/outbox"; }
pack_outbox() { tar -cf - -C "$own/outbox" .; }

# While a command runs, belay sends a space now and then, and a newline to stop it. Silence, or the
# end of stdin, means that belay or the link has gone.
guard() {
    local sign
    while IFS= read -r -N 1 -t 45 sign && [[ $sign == ' ' ]]; do :; done
    kill -TERM -- "-$1"
    sleep 1
    kill -KILL -- "-$1"
}

# start FOLDER TEXT NAME=VALUE...: FOLDER is from the root. After a "=" it is required.
start() {
    ulimit -Sx "$tag"
    cd "$front" || exit
    if [[ $1 == =* ]]; then cd "./${1:1}" || exit; else cd "./$1" 2>/dev/null || cd "$front" || exit; fi
    if [[ $users_locale ]]; then LC_ALL=$users_locale; else unset LC_ALL; fi
    export "${@:3}" GIT_CEILING_DIRECTORIES="$base"
    exec "$BASH" --norc -c "$2" bash
}

# Ends with the command's code, once all that the command started has ended too.
supervise() {
    local command helpers=() code earlier=(/proc/[0-9]*) began=$SECONDS
    set -m
    start "$@" <"$input" 3>&- 4>&- &
    command=$!
    exec 2>/dev/null
    guard "$command" <&0 >/dev/null 3>&- 4>&- &
    helpers+=("-$!")
    if [[ $is_job ]]; then
        report_ports >&4 &
        helpers+=("-$!")
    fi
    wait "$command"
    code=$?
    kill -KILL -- "${helpers[@]}" "-$command"
    if ((SECONDS - began > 1)) || is_any_left " ${earlier[*]} "; then kill_tagged "$tag"; fi
    wait
    exit "$code"
}

report_ports() {
    local pids pid sockets told=' ' round port address state inode
    for ((round = 0; ; round++)); do
        tagged "$tag"
        sockets=$(for pid in $pids; do find "/proc/$pid/fd" -lname 'socket:*' -printf %l; done)
        while read -r _ address _ state _ _ _ _ _ inode _; do
            [[ $state == 0A && $sockets == *"[$inode]"* ]] || continue
            port=$((16#${address#*:}))
            [[ $told == *" $port "* ]] || echo "$port"
            told+="$port "
        done < <(grep -hs ' 0A ' /proc/net/tcp /proc/net/tcp6)
        if ((round < 20)); then sleep 0.25; else sleep 3; fi
    done
}

# run SLOT NUMBER FOLDER TEXT NAME=VALUE...: every copy runs at one path, which virtual environments
# and builds record. The command gets pipes of its own, since it may change their flags.
run() {
    local tag=$session$2 is_job='' code
    enter "$1" || return
    # A change within the clock's tick of the last listing would not show in the next.
    until [[ $own/now -nt $own/listed ]]; do : >"$own/now" || return; done
    [[ $1 == view ]] || { mv -T "$front" "$own/aside" && mv -T "$own/copies/$1" "$front"; } || return
    { supervise "${@:3}" 2>&1 >&3 | cat >&2; exit "${PIPESTATUS[0]}"; } 3>&1 | cat
    code=${PIPESTATUS[0]}
    if [[ $1 != view ]]; then
        mkdir -p "$front" && mv -T "$front" "$own/copies/$1" && mv -T "$own/aside" "$front" || exit
    fi
    return "$code"
}

# job NUMBER FOLDER TEXT NAME=VALUE...: all its output goes to stdout, and its ports to stderr.
job() {
    local tag=$session$1 is_job=yes
    ulimit -Sx "${session}000000"
    supervise "${@:2}" 4>&2 2>&1 | cat
    return "${PIPESTATUS[0]}"
}

# answer MARK SIZE FUNCTION ARGUMENT...: SIZE bytes of input follow; or, for "zN", N words that end
# in NUL. "uploaded" is input that came by another way. Both streams then end with MARK and the
# status.
answer() {
    local input=$own/input code count word
    if [[ $2 == 0 ]]; then
        input=/dev/null
    elif [[ $2 == z* ]]; then
        for ((count = ${2#z}; count > 0; count--)); do
            IFS= read -rd '' word && printf '%s\0' "$word" || exit
        done >"$input" || exit
    elif [[ $2 != uploaded ]] && ! head -c "$2" >"$input"; then
        exit 1
    fi
    "${@:3}"
    code=$?
    printf '%s%03d' "$1" "$code" && printf '%s%03d' "$1" "$code" >&2 || exit
}

# `read` drops the space or newline that came too late for the last command's guard.
while read -rd '' request; do eval "answer $request"; done; exit
