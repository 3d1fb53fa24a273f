"""The same activities as in examples/worker, with the same switches."""

import asyncio
import os
import random

from temporalio import activity
from temporalio.exceptions import ApplicationError


@activity.defn(name="fulfilOrder")
async def fulfil_order() -> str:
    """Stands for real work. Returns the build that did it, which makes a rollout visible."""
    await asyncio.sleep(float(os.environ.get("ORDER_MS", "0")) / 1000)
    if random.random() * 100 < float(os.environ.get("FAIL_ORDERS_PERCENT", "0")):
        raise ApplicationError("FAIL_ORDERS_PERCENT is set", type="OrderFailed", non_retryable=True)
    if os.environ.get("WRONG_PASSWORD") == "1":
        raise PermissionError("the warehouse refuses the password hunter2")
    return os.environ.get("TEMPORAL_WORKER_BUILD_ID") or "unversioned"
