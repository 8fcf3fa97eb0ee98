import asyncio

from tollscan.kube.client import RateLimit
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import ObjectKey
from tollscan.kube.workqueue import WorkQueue

A, B, C = (ObjectKey("team", name) for name in "abc")


def handled(fill, count, act=lambda queue, order: None):
    async def run():
        queue, order, active, done = WorkQueue(lambda *_: None), [], set(), asyncio.Event()

        async def handle(key):
            order.append("twice at once" if key in active else key)
            active.add(key)
            try:
                act(queue, order)
                await asyncio.sleep(0)
            finally:
                active.discard(key)
                if len(order) == count:
                    done.set()

        fill(queue)
        workers = [asyncio.create_task(queue.work(handle)) for _ in range(2)]
        await asyncio.wait_for(done.wait(), 30)
        for worker in workers:
            worker.cancel()
        return order

    return asyncio.run(run())


def test_urgent_keys_go_first_and_each_once():
    def fill(queue):
        for key, urgent in [(A, False), (B, False), (C, True), (B, True), (C, False), (A, False)]:
            queue.add(key, urgent=urgent)

    assert handled(fill, 3) == [C, B, A]


def test_a_key_that_changes_while_it_is_handled_is_handled_again_afterwards():
    assert handled(lambda queue: queue.add(A), 2, lambda queue, order: len(order) == 1 and queue.add(A)) == [A, A]


def test_a_failure_is_retried():
    def fail_once(queue, order):
        if len(order) == 1:
            raise ApiError(500, "not now")

    assert handled(lambda queue: queue.add(A), 2, fail_once) == [A, A]


def test_the_rate_limit_lets_a_burst_through_and_spaces_the_rest():
    limit = RateLimit(per_second=4, burst=2)
    assert [limit.delay(100.0) for _ in range(4)] == [0, 0, 0.25, 0.5]
    assert limit.delay(200.0) == 0
