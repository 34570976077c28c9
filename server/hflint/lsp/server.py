"""The process's life: it reads messages until the client says to exit, or has gone."""

import asyncio
import threading
import traceback
from collections import deque
from typing import BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcException, PyglsError
from pygls.io_ import StdoutWriter
from pygls.lsp.server import LanguageServer

from hflint.lsp.protocol import Protocol
from hflint.lsp.transport import message_bodies, process_ended

_REMEMBERED_ERRORS = 100


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        # Markdown cells are synchronised only so that cells have the numbers that users see.
        cells = [types.NotebookCellLanguage("python"), types.NotebookCellLanguage("markdown")]
        notebooks = types.NotebookDocumentSyncOptions(
            [types.NotebookDocumentFilterWithNotebook("*", cells)], save=True
        )
        super().__init__("hflint", "", notebook_document_sync=notebooks, protocol_cls=Protocol)
        # Reading the version from the package's metadata would slow every start.
        self.protocol.server_info.version = None
        self._loop = asyncio.new_event_loop()
        self._status: asyncio.Future[int] = self._loop.create_future()
        self._logged: deque[str] = deque(maxlen=_REMEMBERED_ERRORS)

    def serve(self, reader: BinaryIO, writer: BinaryIO) -> int:
        """The exit status."""
        self.protocol.set_writer(StdoutWriter(writer))
        inbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        threading.Thread(target=self._read, args=(reader, inbox), daemon=True).start()
        handling = self._loop.create_task(self._handle(inbox))
        handling.add_done_callback(lambda task: self.end(1 if task.exception() else 0))
        try:
            return self._loop.run_until_complete(self._status)
        except KeyboardInterrupt:
            return 130

    def end(self, status: int) -> None:
        if not self._status.done():
            self._status.set_result(status)

    async def end_with(self, pid: int) -> None:
        await process_ended(pid)
        self.end(1)

    def log_error(self, message: str) -> None:
        """A defect that every keystroke meets is logged once."""
        if message not in self._logged:
            self._logged.append(message)
            self.window_log_message(types.LogMessageParams(types.MessageType.Error, message))

    def report_server_error(
        self, error: Exception, source: type[PyglsError | JsonRpcException]
    ) -> None:
        """To the log. pygls would show a pop-up."""
        if isinstance(error, JsonRpcException):
            stack = error.data.get("traceback", ()) if isinstance(error.data, dict) else ()
            self.log_error("".join([*stack, error.message]))
        else:
            self.log_error("".join(traceback.format_exception(error)))

    def _read(self, reader: BinaryIO, inbox: asyncio.Queue[bytes | None]) -> None:
        try:
            for body in message_bodies(reader):
                self._loop.call_soon_threadsafe(inbox.put_nowait, body)
        finally:
            self._loop.call_soon_threadsafe(inbox.put_nowait, None)

    async def _handle(self, inbox: asyncio.Queue[bytes | None]) -> None:
        while (body := await inbox.get()) is not None:
            try:
                self.protocol.receive(body)
            except Exception as error:
                self.report_server_error(error, PyglsError)
            # A request's handler must take its snapshot before the next message edits the text.
            await asyncio.sleep(0)
