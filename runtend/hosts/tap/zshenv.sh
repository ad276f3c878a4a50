# zsh reads this through ZDOTDIR. The variable is put back first, so zsh goes on to the person's own files.
if [[ -n ${RUNTEND_ZDOTDIR-} ]]; then
  ZDOTDIR=$RUNTEND_ZDOTDIR
  \builtin unset RUNTEND_ZDOTDIR
else
  \builtin unset ZDOTDIR
fi
if [[ ${BASH_ENV-} == @prelude@ ]]; then
  \builtin unset BASH_ENV
fi
if [[ -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then
  . "${ZDOTDIR:-$HOME}/.zshenv"
fi

# A login shell has more files to read, and they might call or look up a filter.
if [[ ! -o login ]]; then
  case ${ZSH_EXECUTION_STRING-} in
    # A host may first run a shell that only sets things up, and then the command's own, which must come here too.
    @setup_scripts@)
      if [[ ${(t)ZDOTDIR-} == *export* ]]; then
        \builtin export RUNTEND_ZDOTDIR="$ZDOTDIR"
      fi
      \builtin export ZDOTDIR=@folder@
      ;;
    *)
      if [[ -r @prelude@ ]]; then
        . @prelude@
      fi
      ;;
  esac
fi
