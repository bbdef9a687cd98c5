# shellcheck shell=bash
# Completion for bash, and for zsh after `bashcompinit`. It asks the program's own help, so it is never out of date.

_scoresweep() {
  local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help offers
  program=${program/#\~/$HOME}
  if ((COMP_CWORD == 1)); then
    offers="--help --version $("$program" --help | sed -n '/^subcommands:/I,/^$/s/^  \([a-z][a-z-]*\).*/\1/p')"
  else
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
    if [[ $word == -* ]]; then
      offers=$(sed -En 's/^ {2,10}(-[a-z], *)?(--[a-z][a-z0-9-]*).*/\2/p' <<<"$help")
    elif [[ $previous =~ ^--[a-z0-9-]+$ ]]; then # a choice of words, such as auto|cuda|cpu
      offers=$(sed -En "s/^ {2,10}$previous ([a-z0-9-]+(\|[a-z0-9-]+)+)( .*)?$/\1/p" <<<"$help" | tr '|' ' ')
    fi
  fi
  # shellcheck disable=SC2207 # the offers have no spaces, and zsh has no mapfile
  COMPREPLY=($(compgen -W "${offers:-}" -- "$word"))
}

complete -o default -F _scoresweep scoresweep
