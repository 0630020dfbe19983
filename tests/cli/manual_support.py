"""The manual's pages, and the blocks and commands in them."""
import re
import shlex

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "doc").rglob("*.md"))]

FENCE = re.compile(r"^ *```(\w*)( slow)?\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def blocks(page):
    """The language of each fenced block, whether it is marked as slow, and its text."""
    return FENCE.findall(page.read_text("utf-8"))


def is_whole(command):
    if here := re.search(r"<<'?(\w+)", command):
        return command.endswith("\n" + here[1])
    try:
        shlex.split(command, comments=True)
    except ValueError:  # an open quote, or a backslash at the end
        return False
    return True


def commands(language, block):
    """Each command of a block, with the output that is shown, or None if the block shows none."""
    prompt = {"sh": "", "console": "$ "}.get(language)
    found = []
    for line in [] if prompt is None else block.splitlines():
        if found and not is_whole(found[-1][0]):
            found[-1][0] += "\n" + line
        elif line.startswith(prompt):
            found.append([line.removeprefix(prompt), "" if prompt else None])
        else:
            found[-1][1] += line + "\n"
    return [tuple(pair) for pair in found]
