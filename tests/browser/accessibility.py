"""What must hold of every screen that a participant sees."""

from tests.browser.browsers import ROOT

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"

_VIOLATIONS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
  return violations.flatMap((rule) => rule.nodes.map((node) => `${rule.id}: ${node.html}`));
}"""

_TOO_WIDE = """() => [...document.querySelectorAll("html, #stage, dialog")]
  .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.tagName)"""


def assert_accessible(page):
    if not page.evaluate("!!window.axe"):
        page.evaluate(f"() => {{ {AXE.read_text(encoding='utf-8')} }}")
    violations = page.evaluate(_VIOLATIONS)
    assert violations == [], violations
    assert page.evaluate(_TOO_WIDE) == []
