"""Keep a long-running service's memory flat."""

import gc


def settle_heap() -> None:
    """Take all that start-up created out of the collector's count. Call it once, before serving.

    Python looks for cycles only once its heap has grown by a quarter, which beside large libraries lets the remains of
    hundreds of sessions pile up.
    """
    gc.collect()
    gc.freeze()
    gc.collect()
