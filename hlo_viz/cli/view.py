"""`hlo-viz view`: the stepper in a browser, with this process in the place of a kernel."""

import webbrowser
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from ..errors import HloVizError
from .arrays import arrays_for
from .inputs import trace_of
from .status import Status


def view(flags: Namespace) -> Status:
    from ..widgets.http import StepperServer
    from ..widgets.show import show

    trace = trace_of(flags)
    stepper = show(trace, *arrays_for(trace.module, flags), entry=flags.entry)
    try:
        server = StepperServer(stepper, " ".join(flags.files), flags.port)
    except (OSError, OverflowError) as error:
        raise HloVizError(f"can't listen on port {flags.port}: {error}") from None
    with server, TemporaryDirectory(prefix="hlo_viz-") as folder, suppress(KeyboardInterrupt):
        print(f"The stepper is at {server.address}\nPress Ctrl+C to stop.", flush=True)
        if not flags.no_browser:
            _open_in_a_browser(server.address, Path(folder))
        server.serve_forever()
    return Status.OK


def _open_in_a_browser(address: str, private_folder: Path) -> None:
    """Opens a page that leads to the address, since every account can read a browser's command line."""
    page = private_folder / "open.html"
    page.write_text(f'<meta http-equiv="refresh" content="0;url={address}">', encoding="utf-8")
    # A browser in the terminal would not return until it had its page.
    Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
