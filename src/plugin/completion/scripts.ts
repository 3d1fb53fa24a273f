// `shiftboss __complete -- WORD...` prints a candidate a line, then a directive, as kubectl's own completion does.
// The directive :0 asks for file names.

export const COMPLETION_SCRIPTS: Record<string, string> = {
  bash: `_shiftboss() {
  local line words
  COMPREPLY=()
  # COMP_WORDS is split at "=" and ":" too, which would cut up a context's name.
  read -ra words <<< "\${COMP_LINE:0:COMP_POINT}"
  [[ \${COMP_LINE:COMP_POINT-1:1} == ' ' ]] && words+=('')
  local word=\${words[\${#words[@]}-1]}
  local kept=\${word%"\${word##*[=:]}"}
  while IFS= read -r line; do
    case $line in
      :0) compopt -o default 2>/dev/null ;;
      :*) ;;
      *) COMPREPLY+=("\${line#"$kept"}") ;;
    esac
  done < <("$1" __complete -- "\${words[@]:1}" 2>/dev/null)
}
complete -F _shiftboss shiftboss kubectl-shiftboss
`,
  zsh: `#compdef shiftboss kubectl-shiftboss
_shiftboss() {
  local -a lines
  lines=("\${(@f)$("\${words[1]}" __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)}")
  if [[ \${lines[-1]} == :0 ]]; then _files; else compadd -- "\${(@)lines[1,-2]}"; fi
}
if [[ \${funcstack[1]} == _shiftboss ]]; then _shiftboss; else compdef _shiftboss shiftboss kubectl-shiftboss; fi
`,
  fish: `function __shiftboss_complete
  set -l words (commandline -opc)
  set -l word (commandline -ct)
  set -l lines (shiftboss __complete -- $words[2..] "$word" 2>/dev/null)
  if test "$lines[-1]" = :0
    __fish_complete_path "$word"
  else
    string match -v -- ':*' $lines
  end
end
complete -c shiftboss -f -a '(__shiftboss_complete)'
complete -c kubectl-shiftboss -f -a '(__shiftboss_complete)'
`,
  kubectl: `#!/bin/sh
# Save this on your PATH as an executable named kubectl_complete-shiftboss.
exec kubectl-shiftboss __complete -- "$@"
`,
};
