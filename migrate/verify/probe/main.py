"""The probe's entry point: reads the request beside it, runs the program, and writes the capture."""

import contextlib
import json
import os
import sys
import threading
import time
import traceback
from typing import Any, Dict, List, NoReturn

from . import (
    CAPTURE_FILE,
    CELLS_FILE,
    GRACE_SECONDS,
    REQUEST_FILE,
    START_SECONDS,
    frames,
    host,
    library_loops,
    links,
    python2,
)
from .blame import may_come_from_leaving
from .dealer import Dealer
from .devices import Devices
from .draws import Draws
from .faults import Faults
from .hooks import on_import
from .instrumenting import Instruments
from .loops import Loops
from .plots import Plots
from .programs import Main
from .recorder import Recorder, Tee, on_main_thread
from .seeds import Seeds
from .shuffling import Shuffling
from .steps import Steps
from .variables import Variables

_clock = time.monotonic


def main(folder: str) -> None:
    root, args = sys.argv[1], sys.argv[2:]
    with open(os.path.join(folder, REQUEST_FILE), encoding="utf-8") as file:
        request = json.load(file)
    if os.environ.get("PYTHONHASHSEED") != request["variables"]["PYTHONHASHSEED"]:
        # Python reads the hash seed only when it starts.
        os.execve(sys.executable, [sys.executable, *sys.argv], dict(os.environ, **request["variables"]))
    Probe(request, root, folder).run(args)


class Probe:
    def __init__(self, request: Dict[str, Any], root: str, folder: str) -> None:
        self._settings = request["settings"]
        self._root = os.path.realpath(root)
        self._folder = os.path.abspath(folder)
        self._process = os.getpid()
        self._finishing = threading.RLock()
        self._recorder = Recorder(self._settings, lambda: self._finish("cut"))
        self._dealer = Dealer(self._settings["alignment"], self._settings["order"])
        self._variables = Variables()
        self._faults = Faults()
        self._seeds = Seeds(self._settings["nudge"])
        self._loops = Loops(self._settings, self._recorder)
        self._instruments = Instruments(self._loops)
        self._plots = Plots(self._recorder)
        self._may_need_all_turns = False
        cells_file = os.path.join(self._folder, CELLS_FILE)
        self._main = Main(request, self._root, cells_file, self._instruments.parse)
        frames.set_root(self._root, request["support"])
        sys.path += [os.path.join(self._root, folder) for folder in request["installed"]]
        frames.set_cells(cells_file, request["path"], request["lines"])
        python2.emulate(set(request["python2"]))

    def run(self, args: List[str]) -> None:
        self._install()
        try:
            self._main.run(args)
        except SystemExit as stop:
            if os.getpid() != self._process:
                raise
            if stop.code:
                print(stop.code, file=sys.stderr)
                self._finish("failed", "it exited with {!r}".format(stop.code))
        except BaseException as error:
            traceback.print_exc()
            self._faults.note_error()
            if self._loops.exits and self._settings["exits"] is None:
                trace = [(step[0], step[1] or 1) for step in traceback.extract_tb(sys.exc_info()[2])]
                sources = self._instruments.sources
                self._may_need_all_turns = may_come_from_leaving(error, trace, self._loops.left, sources)
            self._finish("failed", *_describe_error(error))
        for thread in threading.enumerate():
            # Queue runners and the idle workers of a pool would never end.
            if thread is not threading.main_thread() and not thread.daemon:
                thread.join(GRACE_SECONDS)
        self._finish("finished")

    def _install(self) -> None:
        nudge = self._settings["nudge"]
        os.environ.setdefault("MPLBACKEND", "Agg")
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
        links.guard(self._root)
        self._faults.install()
        host.align(self._settings["own_draws"], self._settings["python2_random"])
        if self._settings["to_end"]:  # The first release's baselines have the order of their own Python.
            host.sort_arguments()
        if nudge:
            host.skew_clock()
        draws = Draws(self._dealer, nudge)
        if self._settings["own_draws"]:
            self._seeds.install()
        else:
            draws.install()
            Shuffling(self._dealer).install()
        self._variables.install()
        self._instruments.install()
        library_loops.install(self._loops)
        self._plots.install()
        Devices().install()
        Steps(self._recorder, self._dealer, draws.sites, self._variables, nudge).install()
        on_import("tensorflow", lambda module: self._recorder.start_budget())
        sys.stdout = Tee(sys.stdout, self._recorder)
        if self._recorder.seconds_allowed is not None:
            threading.Thread(target=self._watch_clock, args=[self._recorder.seconds_allowed], daemon=True).start()

    def _watch_clock(self, seconds: float) -> None:
        """Cut a program that is past its budget and does not come to the end of a step."""
        wait = threading.Event().wait
        while self._recorder.seconds_used() < seconds + self._grace():
            wait(0.2)
        self._finish("cut")

    def _grace(self) -> float:
        """Importing TensorFlow and building a large graph take long on a busy machine."""
        starting = "tensorflow" in sys.modules and not self._recorder.steps
        return START_SECONDS if starting else GRACE_SECONDS

    def _finish(self, status: str, error: str = "", place: str = "") -> NoReturn:
        with self._finishing:
            if os.getpid() == self._process:
                capture = dict(self._capture(read=status != "failed" and on_main_thread()), status=status)
                path = os.path.join(self._folder, CAPTURE_FILE)
                with open(path + ".part", "w", encoding="utf-8") as file:
                    file.write(json.dumps(dict(capture, error=error, error_place=place)))
                os.replace(path + ".part", path)
            for stream in (sys.stdout, sys.__stdout__, sys.stderr):
                with contextlib.suppress(AttributeError, OSError, ValueError):
                    stream.flush()  # type: ignore[union-attr]
            # Leaves at once: a cut program must not catch this, and its threads must not hold it up.
            os._exit(int(status == "failed"))

    def _capture(self, read: bool) -> Dict[str, Any]:
        recorder, now = self._recorder, _clock()
        ready = recorder.first_step_done or now
        return {
            "printed": [
                {"text": "".join(line["parts"]), "place": line["place"], "step": line["step"]}
                for line in list(recorder.printed)
            ],
            "fetched": list(recorder.fetched),
            "plotted": list(self._plots.plotted),
            "to_end": self._settings["to_end"],
            "exits": list(self._loops.exits),
            "unreached": self._instruments.unreached(),
            "may_need_all_turns": self._may_need_all_turns,
            "variables": self._variables.final() if read else [],
            "faults": self._faults.log(),
            "seeds": self._seeds.log(),
            "unseeded": host.unseeded(),
            "draws": self._dealer.log(),
            "lines": recorder.lines,
            "steps": recorder.steps,
            "fetches": recorder.fetches,
            "updates": recorder.updates,
            "cut_after": recorder.cut_after,
            "sources": dict(frames.sources),
            "sessions": recorder.sessions,
            "startup_seconds": ready - recorder.started,
            "work_seconds": now - ready,
            "tensorflow": str(getattr(sys.modules.get("tensorflow"), "__dict__", {}).get("__version__", "")),
        }


def _describe_error(error: BaseException) -> List[str]:
    """The exception in one line, and the last line of the user's code that it passed through."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [""]
    # An error in a graph or a traced function comes with a traceback of its own, and the cause follows that.
    nodes = [index for index, line in enumerate(lines) if line.startswith("[[") and index]
    message = lines[nodes[0] - 1] if nodes else lines[-1] if lines[0].startswith("in user code") else lines[0]
    steps = [(step[0], step[1] or 1) for step in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        steps.append((error.filename, error.lineno or 1))
    places = [frames.place_of(file, line) for file, line in steps if frames.user_file(file)]
    return ["{}: {}".format(type(error).__name__, message)[:500], places[-1] if places else ""]
