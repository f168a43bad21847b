#!/usr/bin/env bash
# Presses Tab in bash, zsh and fish, each of which has to find the installed completion by itself.
set -euo pipefail
cd "$(mktemp -d)"
touch rows.csv
echo '. /usr/share/bash-completion/bash_completion' >bashrc
echo 'autoload -U compinit && compinit -u' >.zshrc

# Types a line into a shell on a terminal of its own, and has the shell write what the Tab made of it.
completed() {
    rm -f line
    zsh -f -c '
        zmodload zsh/zpty
        zpty shell "$1"
        zpty -w shell "$2"$'\''\t\C-aecho >line '\''
        for i in {1..100}; do [[ -s line ]] && break; zpty -rt shell >/dev/null; sleep 0.1; done
        zpty -d shell' zsh "$1" "$2"
    cat line
}

expect() {
    local typed="trainyard $1" whole="trainyard $2" shell result
    for shell in 'bash --rcfile bashrc' "env ZDOTDIR=$PWD zsh" fish; do
        if [[ $shell == fish ]]; then
            result="${typed% *} $(fish -c 'complete --do-complete $argv[1]' -- "$typed" | cut -f 1)"
        else
            result=$(TERM=xterm completed "$shell" "$typed")
        fi
        [[ $result == "$whole" ]] || {
            echo "completion.sh: $shell made '$result' of '$typed'" >&2
            exit 1
        }
    done
}

expect '--bat' '--batch'
expect '--batch resu' '--batch resume'
expect '--batch export run --format on' '--batch export run --format onnx'
expect '--batch example --set train.epo' '--batch example --set train.epochs='
expect '--batch example --set train.recipe=pl' '--batch example --set train.recipe=plain'
expect '--batch predict run --data ro' '--batch predict run --data rows.csv'
echo "Completion works in bash, zsh and fish."
