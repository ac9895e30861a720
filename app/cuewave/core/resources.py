"""Where templates, sentences, migrations and built browser code live."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries these folders inside the package; a checkout keeps them at its top.
_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]

LOCALES = _PACKAGE / "locales"
TEMPLATES = _ROOT / "templates"
MIGRATIONS = _ROOT / "migrations"
STATIC = _ROOT / "static" / "dist"
