"""The manual's links lead somewhere, the names in it exist, and its README agrees with it."""
import re
import sys
import unittest

from manual_support import PAGES, blocks, prose
from support import ROOT, output_of


def links(page, text=None):
    """The file and the anchor of each link within the project."""
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text or prose(page)):
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)]


class Manual(unittest.TestCase):
    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target, anchor in links(page):
                with self.subTest(page=page.name, target=target.name):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_index_lists_every_page(self):
        listed = {target for target, _ in links(ROOT / "doc/README.md")}
        self.assertEqual([page for page in PAGES
                          if page.name != "README.md" and page not in listed], [])

    def test_every_block_says_what_it_holds(self):
        """Otherwise test_commands.py would miss the commands in it."""
        for page in PAGES:
            with self.subTest(page=page.name):
                self.assertLessEqual({language for language, _, _ in blocks(page)},
                                     {"sh", "console", "c", "python", "text"})
                self.assertEqual(re.findall(r"\n\n {4,}\S.*", prose(page)), [])

    def test_the_names_of_the_libraries_exist(self):
        name = re.compile(r"\b(?:(?:arch|spread|nn)_[a-z]|ARCH_|SPREAD_|NN_)\w+")
        known = {found for folder in ("arch", "blas", "nn") for path in (ROOT / folder).rglob("*.*")
                 for found in [path.stem, *name.findall(path.read_text("latin-1"))]}
        for page in PAGES:
            if page.name not in ("changelog.md", "extending.md"):  # these name what is not there
                with self.subTest(page=page.name):
                    self.assertEqual(set(name.findall(page.read_text("utf-8"))) - known, set())

    def test_the_readme_quotes_its_figures_from_the_pages_that_it_links(self):
        readme = ROOT / "README.md"
        claims = prose(readme).split("\n## Speed\n")[1].split("\n## ")[0].split("\n- ")[1:]
        self.assertTrue(claims)
        number = re.compile(r"\d+(?:[.,]\d+)*")
        for claim in claims:
            quoted = {found for page, _ in links(readme, claim)
                      for found in number.findall(prose(page))}
            self.assertEqual(set(number.findall(claim)) - quoted, set(), claim)

    def test_the_plot_shows_the_figures_of_the_manual(self):
        self.assertEqual(output_of(sys.executable, ROOT / "tests/bench/plot.py"),
                         (ROOT / "doc/speed.svg").read_text("utf-8"),
                         "run: tests/bench/plot.py > doc/speed.svg")
