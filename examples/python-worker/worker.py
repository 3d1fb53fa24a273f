"""A worker for Shiftboss, which sets the variables read here on every container."""

import asyncio
import os
import signal
from datetime import timedelta

from temporalio.client import Client
from temporalio.common import VersioningBehavior, WorkerDeploymentVersion
from temporalio.envconfig import ClientConfig
from temporalio.worker import Worker, WorkerDeploymentConfig

from activities import fulfil_order
from workflows import CheckOrders, FollowOrder, HoldOrder, PlaceOrder


async def main() -> None:
    # This reads TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and the TEMPORAL_TLS variables.
    client = await Client.connect(**ClientConfig.load_client_connect_config(disable_file=True))
    version = WorkerDeploymentVersion(
        deployment_name=os.environ["TEMPORAL_DEPLOYMENT_NAME"],
        build_id=os.environ["TEMPORAL_WORKER_BUILD_ID"],
    )
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    async with Worker(
        client,
        task_queue=os.environ.get("TEMPORAL_TASK_QUEUE", "orders"),
        workflows=[PlaceOrder, HoldOrder, FollowOrder, CheckOrders],
        activities=[fulfil_order],
        deployment_config=WorkerDeploymentConfig(
            version=version,
            use_worker_versioning=True,
            # A workflow finishes on the build that started it, unless it asks to upgrade.
            default_versioning_behavior=VersioningBehavior.PINNED,
        ),
        # Keep it below the pod's terminationGracePeriodSeconds.
        graceful_shutdown_timeout=timedelta(seconds=20),
    ):
        await stopping.wait()


if __name__ == "__main__":
    asyncio.run(main())
