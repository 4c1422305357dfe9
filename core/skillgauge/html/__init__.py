"""A report's blocks as HTML, for the HTML sink and the viewer."""

from typing import TYPE_CHECKING

from skillgauge.kernel import Block, Interval, Rate, printable

if TYPE_CHECKING:
    import jinja2


def environment(package: str, folder: str = "templates") -> "jinja2.Environment":
    """Jinja for a package's templates, which can also use `blocks.html` and `style.css`."""
    import jinja2

    from skillgauge.html.charts import lay_out
    from skillgauge.html.differences import differences

    made = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(package, folder), jinja2.PackageLoader(__name__, ".")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters["printable"] = printable
    made.tests["a"] = isinstance
    made.globals |= {kind.__name__: kind for kind in (*Block.__args__, Rate, Interval)}
    made.globals |= {"lay_out": lay_out, "differences": differences}
    return made
