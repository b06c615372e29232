"""Ties a worker's life to that of the process that started it."""

import os
import threading
import time

_LOOK_SECONDS = 0.2


def exit_with(parent: int) -> None:
    """End this process once its parent, of that id, has gone. One that is killed can end no worker itself."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_LOOK_SECONDS)
        os._exit(1)

    # Linux's own signal for this comes when the starting thread ends, and the app's threads are brief.
    threading.Thread(target=watch, daemon=True).start()
