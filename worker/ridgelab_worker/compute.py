"""The runner process: it keeps torch warm and runs one job after another. Only this file imports the numerics."""

import gc
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection

import numpy as np
from celery.platforms import set_pdeathsig

from ridgelab_schemas.dataset import CELL_TYPE, Columns
from ridgelab_schemas.events import JobError, Snapshot
from ridgelab_schemas.mesh import Mesh, MeshTarget
from ridgelab_schemas.request import JobRequest
from ridgelab_store.artifact_names import CHECKPOINT, MESH, certificate_name, network_name
from ridgelab_worker.messages import Failure, Fault, Message, Order, Ready, Shipment, Stage, Step


def _stage(snapshot: Snapshot) -> Stage:
    artifacts = {certificate_name(norm): proof.model_dump_json() for norm, proof in snapshot.certificates.items()}
    if snapshot.network:
        artifacts[network_name(snapshot.result.width)] = snapshot.network.model_dump_json()
    if snapshot.checkpoint:
        artifacts[CHECKPOINT] = snapshot.checkpoint
    keep = [CHECKPOINT, MESH, *artifacts, *(network_name(row.width) for row in snapshot.result.history)]
    return Stage(result=snapshot.result.model_dump_json(), artifacts=artifacts, keep=keep, final=snapshot.final)


def _receive_columns(pipe: Connection, shipment: Shipment) -> Columns:
    columns = {}
    for column in shipment.columns:
        cells, filled = np.empty(shipment.rows, CELL_TYPE), 0
        while filled < cells.nbytes:
            filled += pipe.recv_bytes_into(cells.data, filled)
        if column.classes:
            cells = np.array([*column.classes, ""], dtype=object)[np.nan_to_num(cells, nan=-1).astype(int)]
        columns[column.name] = cells
    return columns


def _answers(order: Order, columns: Columns | None) -> Iterator[Message]:
    from ridgelab_numerics.device import is_device_fault
    from ridgelab_numerics.job import run_job

    try:
        request = JobRequest.model_validate_json(order.request)
        if order.mesh:
            request.target = MeshTarget(mesh=Mesh.model_validate_json(order.mesh))
        for event in run_job(request, checkpoint=order.checkpoint, columns=columns):
            yield _stage(event) if isinstance(event, Snapshot) else Step(progress=event.model_dump_json())
            # An order gets exactly one last answer: anything after it would be taken for the next job's.
            if isinstance(event, Snapshot) and event.final:
                return
        raise RuntimeError("the run ended without a final result")
    except JobError as error:
        yield Failure(code=error.code, detail=str(error))
    except Exception as error:
        summary = f"{type(error).__name__}: {error}".splitlines()[0][:300]
        if is_device_fault(error):
            yield Fault(cause=f"the device failed ({summary}).")
        else:
            detail = f"A bug in ridgelab ({summary}). Please report it with the request."
            yield Failure(code="internal_error", detail=detail, trace=traceback.format_exc())


def main(descriptor: int, memory_bytes: int, threads: int) -> None:
    # Before the slow imports, so that a runner never outlives its worker.
    set_pdeathsig("SIGKILL")
    # A service manager signals every process; the worker ends this one once the job is safely put back.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    from ridgelab_numerics.device import cap_memory, default_device, device_name, use_all_cores
    from ridgelab_numerics.job import warm_up

    device = default_device()
    use_all_cores(threads or None)
    cap_memory(device, memory_bytes)
    warm_up(device)
    # A full collection would walk every object of the libraries, in the middle of some job.
    gc.freeze()
    with Connection(descriptor) as pipe, suppress(EOFError, ConnectionError):
        pipe.send_bytes(Ready(device=device_name(device)).model_dump_json().encode())
        while True:
            order = Order.model_validate_json(pipe.recv_bytes())
            for message in _answers(order, _receive_columns(pipe, order.shipment) if order.shipment else None):
                pipe.send_bytes(message.model_dump_json().encode())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
