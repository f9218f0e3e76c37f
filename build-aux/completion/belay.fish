# Completion for fish. The words come from belay's own help.

function __belay_words
    set -l typed (commandline -opc)
    set -l rows (belay --help | sed -En '/^Commands:/,/^$/ s/^  //p')
    set -l row (string match -- "$typed[2] *" $rows)

    if string match -q -- '-*' (commandline -ct)
        belay (string replace -r ' .*' '' -- $row '' | string match -v '') --help |
            sed -En 's/^  (-., )?(--[a-z-]+)[^ ]* +/\2\t/p'
    else if test (count $typed) = 1
        string replace -r '( \S+)*  +' \t -- $rows
    else if test (count $typed) = 2 -a -n "$row"
        string split -f 2 ' ' -- $row | string trim -c '[]' | string split '|' |
            string match -r '^[a-z]+$'
    end
end

complete -c belay -a '(__belay_words)'
