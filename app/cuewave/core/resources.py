"""Where templates, sentences, migrations, the manual and built browser code live."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries these folders inside the package; a checkout keeps them at its top.
_ROOT = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parents[1]

LOCALES = PACKAGE / "locales"
TEMPLATES = _ROOT / "templates"
MIGRATIONS = _ROOT / "migrations"
STATIC = _ROOT / "static" / "dist"
MANUAL = _ROOT / "docs"
