# runtend's tap, which bash or zsh reads before an agent's command. `auto_watch.tap = false` turns it off.

# A host may first run a shell that only sets things up, and then the command's own.
case ${BASH_EXECUTION_STRING-} in
  @setup_scripts@) return 0 ;;
esac

# The command gets the variables that led here as the person had them, and the person's own file is read.
if [[ ${ZDOTDIR-} == @folder@ ]]; then
  \builtin unset ZDOTDIR
fi
if [[ ${BASH_ENV-} == @prelude@ ]]; then
  \builtin unset BASH_ENV
  if [[ -n ${RUNTEND_BASH_ENV-} ]]; then
    \builtin export BASH_ENV="$RUNTEND_BASH_ENV"
    \builtin unset RUNTEND_BASH_ENV
    # bash expands the name as it would in double quotes, and a leading tilde too.
    \builtin eval "_runtend_own=\"${BASH_ENV//\"/\\\"}\""
    if [[ $_runtend_own == '~/'* ]]; then
      _runtend_own=$HOME${_runtend_own#'~'}
    fi
    if [[ -e $_runtend_own ]]; then
      . "$_runtend_own"
    fi
    \builtin unset _runtend_own
  fi
fi

# Ask whether the command pipes a job into a filter in a way that a copy cannot change. If it does not, or if anything
# fails, nothing is defined and nothing is printed.
{
  if
    case ${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-} in
      *'| tail'* | *'|tail'* | *'|& tail'* | *'| grep'* | *'|grep'* | *'|& grep'*) \builtin true ;;
      *) \builtin false ;;
    esac && case ${RUNTEND_DISABLE-} in
      '' | 0 | [Ff][Aa][Ll][Ss][Ee] | [Nn][Oo] | [Oo][Ff][Ff]) [[ -e @switch@ ]] ;;
      *) \builtin false ;;
    esac
  then
    \builtin eval "$(
      {
        \builtin echo "flags $-"
        if [[ -o pipefail ]]; then
          \builtin echo pipefail
        fi
        if [[ -n @grep_mark@ && $(\builtin typeset -f grep) == *@grep_mark@* ]]; then
          \builtin echo hosts-grep
        fi
        if [[ -n ${ZSH_VERSION-} ]]; then
          \builtin eval '\builtin printf "builtin %s\n" "${(@k)builtins}" "${(@k)reswords}"'
          \builtin eval '\builtin printf "function %s\n" "${(@k)functions}"'
          \builtin alias -L
        else
          \builtin compgen -P 'builtin ' -b -k
          \builtin compgen -P 'function ' -A function || \builtin true
          \builtin alias -p
        fi
      } | @ask@ "${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-}"
    )" || \builtin true
  fi
} 2>/dev/null
