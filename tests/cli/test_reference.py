"""What is installed for people: the functions' man pages, the manual, and bash's completion."""

import re
import shutil
import tempfile
import unittest
from pathlib import Path

import support
from help_support import commands, flags_of
from support import ROOT, output_of
from terminal_support import Terminal
from test_install import make

MARKS = {"extern", "inline", "static"}
scratch = tempfile.TemporaryDirectory()
SHARE = Path(scratch.name, "share")


def setUpModule():
    unittest.addModuleCleanup(scratch.cleanup)
    if support.SANITIZED:
        raise unittest.SkipTest("a sanitized build")
    make("install", PREFIX=scratch.name)


def words_of(text):
    return re.findall(r"\w+", text)


@unittest.skipUnless(shutil.which("doxygen"), "no doxygen")
class Reference(unittest.TestCase):
    def page(self, name):
        text = (SHARE / f"man/man3/{name}.3arch").read_text("utf-8")
        if text.startswith(".so "):
            text = (SHARE / "man" / text.split()[1]).read_text("utf-8")
        return re.sub(r"\\(f.|&)|^\.(PP|nf|fi)$", "", text, flags=re.M)

    def entry(self, name):
        """The words of a name's declaration and of its contract."""
        found = re.search(rf'^\.SS "(?!#)([^("]*\b{name}\b.*)"\n((?:(?!\.S[HS] ).*\n)*)',
                          self.page(name), re.M)
        return words_of(found[1]), words_of(found[2])

    def test_every_exported_name_has_its_declaration_and_its_contract(self):
        headers = "\n".join(path.read_text("utf-8") for path in SHARE.glob("../include/**/*.h"))
        names = [name for library in SHARE.glob("../lib/libarch*.so.*.*.*")
                 for name in output_of(ROOT / "tests/symbols/list", library).split()]
        names += re.findall(r"^static inline .*?(\w+)\(", headers, re.M)
        self.assertLessEqual({"arch_run", "arch_at", "spread_gemm", "nn_loss_names"}, set(names))
        for name in names:
            with self.subTest(name):
                declared = re.search(rf"^(?:extern |static inline |ARCH_NORETURN )?"
                                     rf"(\w.*\b{name}[(\[][^;{{]*?)"
                                     r"(\s*ARCH_PRINTF\(\d\))?\s*[;{]", headers, re.M)
                paragraph = headers[:declared.start()].rpartition("\n\n")[2]
                comments = re.findall(r"^/\*(.*?)\*/", paragraph, re.M | re.S)
                self.assertTrue(comments, "its header gives no contract")
                declaration, contract = self.entry(name)
                self.assertEqual([word for word in declaration if word not in MARKS],
                                 words_of(declared[1]))
                wanted = words_of(comments[-1])
                self.assertEqual(contract[-len(wanted):], wanted)

    def test_signs_in_a_comment_stay_text(self):
        self.assertIn("and # begins a comment", " ".join(self.page("arch_model_load").split()))
        self.assertIn("#include <blas/spread.h>", self.page("spread_gemm").replace("\\", ""))

    @unittest.skipUnless(shutil.which("man"), "no man")
    def test_man_finds_a_function_a_struct_and_a_constant(self):
        for name, saying in {"arch_run": "Runs body on every node", "arch_options": "ARCH_WORKERS",
                             "spread_tanh": "All are collective", "ARCH_EIO": "cannot be"}.items():
            shown = output_of("man", "-M", SHARE / "man", name)
            self.assertIn(saying, " ".join(shown.split()))


class Manual(unittest.TestCase):
    def test_no_link_is_dead_and_only_links_to_sources_are_gone(self):
        folder = SHARE / "doc/arch"
        link = r"\]\((?!\w+:)([^)#\s]+)[^)\s]*\)"
        kept = 0
        for page in folder.rglob("*.md"):
            source = ROOT / page.relative_to(folder)
            links, all_links = (re.findall(link, path.read_text("utf-8"))
                                for path in (page, source))
            self.assertEqual(links, [link for link in all_links if (page.parent / link).exists()],
                             source)
            self.assertEqual(*(words_of(re.sub(r"\]\(\S*?\)", "]", path.read_text("utf-8")))
                               for path in (page, source)))
            kept += len(links)
        self.assertGreater(kept, 100)


class Completion(support.ProgramTest):
    """Types into a real bash."""

    def setUp(self):
        super().setUp()
        self.write("inputrc", "set completion-query-items 0\nset page-completions off\n"
                              "set enable-bracketed-paste off\n")
        self.write("bashrc", "PS1='$ '\n"
                             f"for f in {SHARE}/bash-completion/completions/*; do . $f; done\n"
                             """bind -x '"\\C-t": echo "<<$READLINE_LINE>>"'\n""")
        self.bash = Terminal(self, "bash", "--noprofile", "--rcfile", "bashrc", "-i", columns=2000,
                             env={"INPUTRC": "inputrc", "HISTFILE": "/dev/null"})
        self.addCleanup(self.bash.process.kill)
        self.bash.wait_for(r"\$ ")

    def after(self, keys):
        self.bash.received = b""
        self.bash.type(keys + "\x14\x15")
        return self.bash.wait_for(r"<<(.*)>>")[1]

    def offers(self, line):
        return set(self.after(line + "\x1b*")[line.rindex(" "):].split())

    def test_tab_completes_commands_flags_choices_and_files(self):
        self.write("my data.csv", "")
        for typed, completed in {
                "nnsim tr": "nnsim train ", "nnsim mem\tca": "nnsim memory capacity ",
                "nnsim help ev": "nnsim help eval ", "nnsim train --opt\tvo": "--optimizer vogl ",
                "nnsim train --layout=sp": "--layout=spread ", "nnsim train --batch a": " all ",
                "nnsim train my": r" my\ data.csv ", "nnsim train -q --test my": r" my\ data.csv ",
                "nnsim train -o my": r"-o my\ data.csv ", "nnsim train --epochs my": "--epochs my",
                "nnsim bench --model tra": "transputer ", "nnsim bench --model my": r"data.csv ",
                "archbench br\t--form\tc": "archbench broadcast --format csv "}.items():
            self.assertEqual(self.after(typed + "\t")[-len(completed):], completed)

    def test_every_command_offers_exactly_its_flags(self):
        for command in commands():
            if command.startswith("nnsim"):
                self.assertEqual(self.offers(f"{command} --"), set(flags_of(command)), command)
        self.assertEqual(self.offers("archbench echo --"), set(flags_of("archbench")))
        self.assertEqual(self.offers("nnsim memory "), {"store", "recall", "capacity", "times"})


if __name__ == "__main__":
    unittest.main()
