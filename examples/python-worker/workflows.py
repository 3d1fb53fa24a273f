"""The same workflows as in examples/worker, under the same names."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import VersioningBehavior


async def fulfil() -> str:
    return await workflow.execute_activity("fulfilOrder", start_to_close_timeout=timedelta(seconds=10))


@workflow.defn(name="placeOrder")
class PlaceOrder:
    """Returns the build ID that served it."""

    @workflow.run
    async def run(self) -> str:
        return await fulfil()


class Releasable:
    def __init__(self) -> None:
        self.released = False

    @workflow.signal
    def release(self) -> None:
        self.released = True


@workflow.defn(name="holdOrder")
class HoldOrder(Releasable):
    """Stays open, and so keeps its build alive, until it gets the `release` signal."""

    @workflow.run
    async def run(self) -> str:
        await workflow.wait_condition(lambda: self.released)
        return await fulfil()


@workflow.defn(name="followOrder", versioning_behavior=VersioningBehavior.AUTO_UPGRADE)
class FollowOrder(Releasable):
    """Like holdOrder, but it moves to each new build, which must be able to replay what it has done."""

    @workflow.run
    async def run(self) -> str:
        await fulfil()  # before the wait
        await workflow.wait_condition(lambda: self.released)
        return await fulfil()


@workflow.defn(name="checkOrders")
class CheckOrders:
    """A rollout gate: the build gets traffic only if this completes on it."""

    @workflow.run
    async def run(self) -> None:
        await fulfil()
