#!/usr/bin/env bash
# Prints the man page, made from the help of the program named, so that the two cannot differ.
set -euo pipefail
program=$1

# Turns one help text into roff. With a title, it is a command's; without, the program's list of commands.
to_roff() {
  awk -v title="${1:-}" '
    function escaped(text) {
      gsub(/\\/, "\\e", text); gsub(/-/, "\\-", text); gsub(/\047/, "\\(aq", text); gsub(/`/, "\\(ga", text)
      sub(/^ +/, "", text); sub(/ +$/, "", text)
      return text ~ /^\./ ? "\\&" text : text
    }
    BEGIN { text_column = 31; if (title) print ".SH \"SCORESWEEP " toupper(title) "\"" }
    /^ *$/ { blank = 1; listing = 0; next }
    /^[A-Z][A-Za-z ]*:$/ {
      sub(/:$/, ""); print ".SS \"" substr($0, 1, 1) tolower(substr($0, 2)) "\""
      listing = $0 != "Example"; blank = 0; next
    }
    listing && substr($0, 1, text_column - 1) ~ /^ *$/ { print escaped($0); next }
    listing {
      # A name too long for its column has the line to itself.
      alone = $0 ~ / $/ || substr($0, text_column - 1, 1) != " "
      name = alone ? $0 : substr($0, 1, text_column - 1)
      gsub(/ +/, " ", name)
      print ".TP\n\\fB" escaped(name) "\\fR"
      if (!alone && length($0) >= text_column) print escaped(substr($0, text_column))
      next
    }
    { if (blank) print ".PP"; blank = 0; print escaped($0) }'
}

printf '.TH SCORESWEEP 1 "" "%s"\n.nh\n.ad l\n' "$("$program" --version)"
printf '%s\n' '.SH NAME' 'scoresweep \- exact metrics for classifiers, on a GPU or a CPU' '.SH DESCRIPTION'
"$program" --help | to_roff
for command in $("$program" --help | sed -n '/^subcommands:/I,/^$/s/^  \([a-z][a-z-]*\).*/\1/p'); do
  "$program" "$command" --help | to_roff "$command"
done
