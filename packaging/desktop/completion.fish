# Completes trainyard's commands, options and settings. It asks the program for them, so it cannot fall behind.
function __trainyard_choices
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l word (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    $program --complete $words[2..] "$word"
end

complete --command trainyard --no-files --arguments '(__trainyard_choices | string match --invert :files)'
complete --command trainyard --force-files --condition 'contains -- :files (__trainyard_choices)'
