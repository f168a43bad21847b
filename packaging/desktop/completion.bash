# Completes trainyard's commands, options and settings. It asks the program for them, so it cannot fall behind.
_trainyard() {
    local program=$1 word=$2 before=$3 choices examples commands command
    examples=$("$program" --batch --help | grep -o '\bexample\(-[a-z]*\)\?\b')
    choices="--batch --help --version $examples"
    if [[ $before == --set || $before == --vary ]]; then
        choices=$("$program" --batch reference | sed -n 's/^| `\([a-z0-9_.]*\)`.*/\1=/p')
        compopt -o nospace 2>/dev/null
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" --batch "* ]]; then
        commands=$("$program" --batch --help | sed -n '/^SUBCOMMANDS/,$s/^  \([a-z]\{1,\}\) .*/\1/p')
        command=$(printf '%s\n' "${COMP_WORDS[@]:1:COMP_CWORD-1}" | grep -Fxm1 "$commands")
        if [[ $command == export && $before == --format ]]; then
            choices="transformers peft onnx gguf tensorboard"
        elif [[ $command == export && $before == --quantize ]]; then
            choices="int8 q8_0 q4_k_m"
        elif [[ $word == -* ]]; then
            choices="--json $("$program" --batch "${command:-train}" --help | grep -o -- '--[a-z_-]*')"
        elif [[ $before == --batch ]]; then
            choices="$commands $examples"
        else
            choices=
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    [[ $word == -* || $before =~ ^--(set|vary|format|quantize)$ ]] && return
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
}
complete -F _trainyard trainyard
