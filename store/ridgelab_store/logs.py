"""One JSON object a line on standard error, in every process of the server."""

import logging

from pythonjsonlogger.json import JsonFormatter


def configure_logging(process: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        JsonFormatter(
            ["levelname", "name", "message"],
            rename_fields={"levelname": "level", "name": "logger"},
            static_fields={"process": process},
            timestamp=True,
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("ridgelab_cli", "ridgelab_service", "ridgelab_store", "ridgelab_worker"):
        logging.getLogger(package).setLevel(logging.INFO)
