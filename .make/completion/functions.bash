# shellcheck shell=bash disable=SC2154 # _PROGRAM_describe sets commands, flags and machines
_PROGRAM_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$word")
}

_PROGRAM_offer_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
}

# Readline completes the names of files itself, whenever nothing else is on offer.
_PROGRAM_offer_value() {
    case $1 in
    FILE* | DATA | MODEL | MEMORY) ;;
    MACHINE) _PROGRAM_offer "$machines" && _PROGRAM_offer_files ;;
    *)
        compopt +o default 2>/dev/null
        _PROGRAM_offer "$(tr '|' '\n' <<<"$1" | grep -v '[A-Z]')"
        ;;
    esac
}

# The next word of each command that begins with what has been typed.
_PROGRAM_offer_commands() {
    local command next=
    for command in "${commands[@]}"; do
        [[ $command == "$1"* ]] && command=${command#"$1"} && next+=" ${command%% *}"
    done
    compopt +o default 2>/dev/null
    _PROGRAM_offer "$next"
    [[ $word != -* ]] || _PROGRAM_offer '--help --version'
}

_PROGRAM() {
    local word=$2 previous=$3 typed=${COMP_WORDS[*]:1:COMP_CWORD-1}
    local commands machines flags='' entries entry spellings=
    COMPREPLY=()
    typed=${typed:+$typed }
    _PROGRAM_describe "$typed"
    if [[ -z $flags ]]; then
        _PROGRAM_offer_commands "${typed#help }"
        return
    fi
    [[ $typed != *' -- '* ]] || return 0

    # Bash splits --flag=value into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    read -ra entries <<<"$flags"
    for entry in "${entries[@]}"; do
        if [[ ,${entry%%=*}, == *,"$previous",* && -n ${entry#*=} ]]; then
            _PROGRAM_offer_value "${entry#*=}"
            return
        fi
        spellings+=" ${entry%%=*}"
    done
    [[ $word != -* ]] || _PROGRAM_offer "${spellings//,/ }"
}

complete -o default -F _PROGRAM PROGRAM
