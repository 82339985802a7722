"""Work that a library does by default and a short command has no use for."""

import atexit
import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def skip_needless_work() -> None:
    # Imports make many objects and little garbage, so searching them, on the way and again at exit, finds nothing.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)

    from ridgelab_schemas.model import Model

    # The schemas are not loaded yet, and inherit this. A command uses few of them, and only OpenAPI shows docstrings.
    Model.model_config |= {"defer_build": True, "use_attribute_docstrings": False}
