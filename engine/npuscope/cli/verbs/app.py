"""`npuscope app`."""

import argparse
import errno
import json
import os
import socket

from streamlit.web.cli import main as streamlit

from npuscope.cli.options.pairs import limit_changes
from npuscope.service.audience import LIMITS_VARIABLE, LOCAL_VARIABLE, is_loopback
from npuscope.support.errors import InputError
from npuscope.support.resources import app_root

_LOCAL_UPLOAD_MB = 4096
_LAST_PORT = 65535


def main(arguments: argparse.Namespace) -> int:
    if arguments.port is not None and not 0 <= arguments.port <= _LAST_PORT:
        raise InputError(f"--port must be from 0 to {_LAST_PORT}, not {arguments.port}.")
    _check_listening(arguments.address, arguments.port or 0)
    if arguments.limit:
        os.environ[LIMITS_VARIABLE] = json.dumps(limit_changes(arguments.limit))
    options = [f"--server.address={arguments.address}"]
    if arguments.port is not None:
        options.append(f"--server.port={arguments.port}")
    if arguments.no_browser:
        options.append("--server.headless=true")
    if is_loopback(arguments.address):
        os.environ[LOCAL_VARIABLE] = "1"
        options.append(f"--server.maxUploadSize={_LOCAL_UPLOAD_MB}")
        # Otherwise any web page could reach the app by pointing a name of its own at loopback.
        options += [f"--server.allowedHosts={host}" for host in ("localhost", "127.0.0.1", arguments.address)]
    streamlit(["run", str(app_root() / "app.py"), *options], standalone_mode=False)
    return 0


def _check_listening(address: str, port: int) -> None:
    """Streamlit would end in a traceback, or in a line of its log."""
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        socket.create_server((address, port), family=family).close()
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None)
        if number in (errno.EADDRINUSE, errno.EACCES):
            state = "is taken" if number == errno.EADDRINUSE else "is not open to this user"
            raise InputError(f"Port {port} {state}. Give another with --port, or leave that out.") from None
        raise InputError(
            f"Cannot listen on {address}, which is not an address of this computer. "
            "Use 127.0.0.1 for yourself, or 0.0.0.0 to serve others."
        ) from None
