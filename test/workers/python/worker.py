import asyncio
import dataclasses
import itertools
import os
from collections.abc import Sequence
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.common import VersioningBehavior, WorkerDeploymentVersion
from temporalio.converter import DataConverter, DefaultFailureConverterWithEncodedAttributes, PayloadCodec
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import ApplicationError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker, WorkerDeploymentConfig

MINUTE = timedelta(minutes=1)
DAY = timedelta(days=1)
EDITED = bool(os.environ.get("EDITED"))


def mark() -> None:
    with open(os.environ["MARKS"], "a") as marks:
        marks.write("ran\n")


@activity.defn
async def charge(_amount: int) -> None:
    mark()


@activity.defn
async def note() -> None:
    mark()


@workflow.defn(name="order")
class Order:
    signals = 0

    @workflow.signal
    def go(self) -> None:
        self.signals += 1

    @workflow.run
    async def run(self) -> None:
        edit = workflow.info().workflow_id.split("/")[0] if EDITED else "same"
        if edit == "throws":
            raise TypeError("hunter2")
        if edit == "timerFirst" or (edit == "patched" and workflow.patched("wait")):
            await workflow.sleep(0.001)
        await workflow.execute_local_activity(note, start_to_close_timeout=MINUTE)
        name = "debit" if edit == "renamed" else "charge"
        await workflow.execute_activity(name, 2 if edit == "argument" else 1, start_to_close_timeout=MINUTE)

        if edit == "returnsEarly":
            return
        if edit == "failsEarly":
            raise ApplicationError("hunter2")
        if edit == "addedToQuietTask":
            await workflow.sleep(DAY)
        if edit == "localAtEnd":
            await workflow.execute_local_activity(note, start_to_close_timeout=MINUTE)
        await workflow.wait_condition(lambda: self.signals >= 1)

        self.started = []
        if edit == "lastReplaced":
            self.started.append(workflow.start_activity(charge, 1, start_to_close_timeout=MINUTE))
        elif edit != "lastRemoved":
            self.started.append(asyncio.create_task(workflow.sleep(30 * DAY)))
        if edit == "addedAfterLast":
            self.started.append(asyncio.create_task(workflow.sleep(DAY)))
        await workflow.wait_condition(lambda: self.signals >= 2)

        if edit == "closingTask":
            await workflow.sleep(DAY)


@workflow.defn(name="legacy")
class Legacy(Order):
    @workflow.run
    async def run(self) -> None:
        await super().run()


class Scrambler(PayloadCodec):
    """Stands in for encryption. Without the same key, nothing can be read back."""

    def __init__(self, key: str) -> None:
        self.key = key.encode()

    def scramble(self, data: bytes) -> bytes:
        return bytes(a ^ b for a, b in zip(data, itertools.cycle(self.key)))

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        metadata = {"encoding": b"binary/encrypted"}
        return [Payload(metadata=metadata, data=self.scramble(one.SerializeToString())) for one in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [
            Payload.FromString(self.scramble(one.data)) if one.metadata.get("encoding") == b"binary/encrypted" else one
            for one in payloads
        ]


async def main() -> None:
    converter = DataConverter.default
    if key := os.environ.get("CODEC_KEY"):
        converter = dataclasses.replace(
            converter,
            payload_codec=Scrambler(key),
            failure_converter_class=DefaultFailureConverterWithEncodedAttributes,
        )
    connect = ClientConfig.load_client_connect_config(disable_file=True)
    version = WorkerDeploymentVersion(os.environ["TEMPORAL_DEPLOYMENT_NAME"], os.environ["TEMPORAL_WORKER_BUILD_ID"])
    behavior = VersioningBehavior.PINNED if os.environ.get("PINNED") else VersioningBehavior.AUTO_UPGRADE
    await Worker(
        await Client.connect(**connect, data_converter=converter),
        task_queue=os.environ["TEMPORAL_TASK_QUEUE"],
        workflows=[Order] if EDITED else [Order, Legacy],
        activities=[charge, note],
        workflow_runner=UnsandboxedWorkflowRunner(),
        workflow_failure_exception_types=[workflow.NondeterminismError] if os.environ.get("FAIL_WORKFLOWS") else [],
        deployment_config=WorkerDeploymentConfig(version, True, behavior),
    ).run()


asyncio.run(main())
