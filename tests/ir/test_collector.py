import gc
import threading

from hlo_viz.ir.collector import collector_paused


def test_the_collector_is_on_again_however_two_threads_overlap():
    has_entered, may_leave = threading.Event(), threading.Event()

    def outlast():
        with collector_paused():
            has_entered.set()
            may_leave.wait()

    thread = threading.Thread(target=outlast)
    with collector_paused():
        thread.start()
        has_entered.wait()
        assert not gc.isenabled()
    may_leave.set()
    thread.join()
    assert gc.isenabled()
