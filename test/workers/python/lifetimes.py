"""Workflows that tell which build they run on, for the test of docs/concepts.md."""

import asyncio
import os

from temporalio import workflow
from temporalio.client import Client
from temporalio.common import VersioningBehavior, WorkerDeploymentVersion
from temporalio.worker import UnsandboxedWorkflowRunner, Worker, WorkerDeploymentConfig

BUILD_ID = os.environ["TEMPORAL_WORKER_BUILD_ID"]


@workflow.defn(name="report")
class Report:
    @workflow.run
    async def run(self) -> str:
        return BUILD_ID


@workflow.defn(name="wait")
class Wait:
    """Waits for a signal, which says how to go on."""

    how = ""

    @workflow.signal
    def go(self, how: str) -> None:
        self.how = how

    @workflow.run
    async def run(self, is_continued: bool = False) -> str:
        if is_continued:
            return BUILD_ID
        await workflow.wait_condition(lambda: bool(self.how))
        if self.how == "child":
            return await workflow.execute_child_workflow(Report.run)
        if self.how == "continue":
            workflow.continue_as_new(True)
        if self.how == "upgrade":
            workflow.continue_as_new(
                True, initial_versioning_behavior=workflow.ContinueAsNewVersioningBehavior.AUTO_UPGRADE
            )
        return BUILD_ID


async def main() -> None:
    version = WorkerDeploymentVersion(os.environ["TEMPORAL_DEPLOYMENT_NAME"], BUILD_ID)
    await Worker(
        await Client.connect(os.environ["TEMPORAL_ADDRESS"]),
        task_queue=os.environ["TEMPORAL_TASK_QUEUE"],
        workflows=[Report, Wait],
        workflow_runner=UnsandboxedWorkflowRunner(),
        deployment_config=WorkerDeploymentConfig(version, True, VersioningBehavior.PINNED),
    ).run()


asyncio.run(main())
