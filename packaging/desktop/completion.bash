# Completes trainyard's commands, options and settings. It asks the program for them, so it cannot fall behind.
_trainyard() {
    local line=${COMP_LINE:0:COMP_POINT} words choice
    # COMP_WORDS would have KEY=VALUE as three words.
    read -ra words <<<"$line"
    [[ $line == *' ' ]] && words+=('')
    COMPREPLY=()
    while IFS=$'\t' read -r choice _; do
        if [[ $choice == :files ]]; then
            compopt -o filenames 2>/dev/null
            mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
        else
            [[ $choice == *= ]] && compopt -o nospace 2>/dev/null
            COMPREPLY+=("${choice:${#words[-1]}-${#2}}")
        fi
    done < <("${1/#\~/$HOME}" --complete "${words[@]:1}")
}
complete -F _trainyard trainyard
