#compdef trainyard
# Completes trainyard's commands, options and settings. It asks the program for them, so it cannot fall behind.
local line choice files result=1
local -a choices settings
for line in ${(f)"$(${(Q)words[1]/#\~/$HOME} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}")"}; do
    choice=${line%%$'\t'*}
    case $choice in
    :files) files=1 ;;
    *=) settings+=("$choice:${line#*$'\t'}") ;;
    *) choices+=("${${:-$choice:${line#*$'\t'}}%:}") ;;
    esac
done
_describe choice choices && result=0
_describe setting settings -S '' && result=0
if [[ -n $files ]]; then
    compset -P 1 '*='
    _files && result=0
fi
return result
