import threading
from concurrent.futures import ThreadPoolExecutor

from earwitness.core.threads import Batcher


def test_waiting_items_of_one_size_share_a_batch():
    batches, opened = [], threading.Event()

    def run(items):
        batches.append(items)
        return [1 / len(item) for item in items]

    batcher = Batcher(run, len, lambda size: 3)
    with ThreadPoolExecutor(8) as pool:
        pool.submit(batcher.in_turn, opened.wait)
        futures = [pool.submit(batcher, items) for items in (["a", "bb"], ["c"], [""], ["d", "e"])]
        threading.Timer(0.3, opened.set).start()
    assert [futures[at].result() for at in (0, 1, 3)] == [[1, 0.5], [1], [1, 1]]
    assert isinstance(futures[2].exception(), ZeroDivisionError)
    assert sorted(map(len, batches)) == [1, 1, 1, 3]


def test_one_model_does_not_wait_for_another():
    busy, released = threading.Event(), threading.Event()

    def hold(items):
        busy.set()
        return [released.wait(30)]

    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(Batcher(hold, len, lambda size: 1), ["a"])
        busy.wait()
        Batcher(list, len, lambda size: 1).in_turn(released.set)
        assert held.result() == [True]
