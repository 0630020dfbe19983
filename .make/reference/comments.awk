# Doxygen's input filter. It marks a header's plain comments as documentation, so that the headers
# need no markup:
#
# - The first comment describes the header, which becomes one page, such as arch-run for
#   arch/run/run.h.
# - A comment after code describes that code.
# - Any other describes each declaration from there to the next empty line, or else the next
#   macro or member. If nothing follows it, it becomes the first paragraph of the next comment.

function escaped(text) {
    gsub(/[\\@&<>#%$"]|::|--/, "\\\\&", text)
    return text
}

# Lines that are indented within a comment are code.
function add_line(text,    is_code) {
    sub(/ *\*\/$/, "", text)
    sub(/^ *(\/\*|\*) ?/, "", text)
    is_code = text ~ /^    /
    if (is_code != in_code)
        comment = comment (is_code ? "@verbatim\n" : "@endverbatim\n")
    in_code = is_code
    comment = comment (is_code ? text : escaped(text)) "\n"
}

NR == 1 {
    header = substr(FILENAME, length(ENVIRON["ROOT"]) + 2)
    folders = split(header, path, "/")
    layer = path[1]
    page = layer "-" substr(path[folders], 1, length(path[folders]) - 2)
    print "/** @addtogroup " page "\n@{ */"
}

# What is meant for other tools, headings, include guards, and the macros that note a caller's line.
/^ *\/\* (clang-format|NOLINT|----).*\*\/$/ || /^#define ([A-Z_]+_H$|[a-z_0-9]+\(\.\.\.\) )/ { next }

/^ *\/\*/ && !in_comment {
    in_comment = 1
    if (used) comment = ""
    used = 0
}

in_comment {
    add_line($0)
    if (!/\*\/$/) next
    add_line("")
    in_comment = 0
    if (about == "") { about = comment; comment = "" }
    next
}

!NF {
    if (used) comment = ""
    next
}

{
    if (comment != "" && !continued && !/^[{}]|^#(if|else|endif)/) {
        print "/**\n" comment "*/"
        used = 1
    }
    if (match($0, /\/\* .* \*\/$/))
        $0 = substr($0, 1, RSTART - 1) "/**<" escaped(substr($0, RSTART + 2))
    print
    if (/^ |^#define|\{$/ && !continued) comment = ""
    continued = /[,\\]$/
}

END {
    umbrella = layer "/" (layer == "blas" ? "spread" : layer) ".h"
    package = layer == "arch" ? "arch" : "arch-" layer
    print "/** @} */\n/** @defgroup " page " " header "\n" about
    print escaped("To use these, #include <" umbrella "> and build with the flags of")
    print escaped("\"pkg-config --cflags --libs " package "\". See also libarch(7).") " */"
}
