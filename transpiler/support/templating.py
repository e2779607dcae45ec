"""The Jinja environment behind all generated code and pages."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, override

from .cache import Cache

if TYPE_CHECKING:
    from jinja2 import BytecodeCache, Environment


def render_template(template: str, /, **context: object) -> str:
    """Render `template`, a path under templates/, with `context`. A file without `.j2` is returned
    verbatim.
    """
    if not template.endswith(".j2"):
        return files("clport.templates").joinpath(template).read_text(encoding="utf-8")
    return get_environment().get_template(template).render(context)


@cache
def get_environment() -> "Environment":
    """Return the Jinja environment that loads clport's templates."""
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader("clport.templates", "."),
        autoescape=jinja2.select_autoescape(["html.j2", "xml.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        bytecode_cache=_open_bytecode_cache(),
    )


def _open_bytecode_cache() -> "BytecodeCache":
    """Return the cache of compiled templates. Compiling one takes longer than translating a small kernel."""
    from jinja2.bccache import Bucket, BytecodeCache

    entries = Cache("templates")

    class TemplateCache(BytecodeCache):
        @override
        def load_bytecode(self, bucket: Bucket) -> None:
            bucket.bytecode_from_string(entries.get(bucket.key) or b"")

        @override
        def dump_bytecode(self, bucket: Bucket) -> None:
            entries.put(bucket.key, bucket.bytecode_to_string())

    return TemplateCache()
