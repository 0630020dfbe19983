# Prints a page of the manual as it is installed. The sources are not installed with it, so a link
# to one of them becomes its text. DOCUMENTS lists what is installed.

BEGIN {
    count = split(ENVIRON["DOCUMENTS"], documents, " ")
    for (i = 1; i <= count; i++)
        for (path = "/" documents[i]; path != ""; sub(/\/[^\/]*$/, "", path))
            installed[path] = 1
}

function is_installed(target,    path) {
    sub(/#.*/, "", target)
    if (target == "" || target ~ /^[a-z]+:/)
        return 1
    path = "/" FILENAME "/../" target
    gsub(/\/\.\//, "/", path)
    while (sub(/\/[^\/]+\/\.\./, "", path)) {}
    sub(/\/$/, "", path)
    return path in installed
}

# A link's text may run over several lines.
{ rest = rest $0 "\n" }

END {
    while (match(rest, /\[[^][]*\]\([^() \n]*\)/)) {
        link = substr(rest, RSTART, RLENGTH)
        before = substr(rest, 1, RSTART - 1)
        rest = substr(rest, RSTART + RLENGTH)
        printf "%s", before
        backticks += gsub(/`/, "", before) # an odd number so far means that this is code
        middle = index(link, "](")
        target = substr(link, middle + 2, length(link) - middle - 2)
        printf "%s", backticks % 2 || is_installed(target) ? link : substr(link, 2, middle - 2)
    }
    printf "%s", rest
}
