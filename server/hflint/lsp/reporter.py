"""Keeps the editor's diagnostics up to date, by push or by pull and never by both."""

import asyncio
import traceback
from functools import partial
from typing import NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified

from hflint.lsp.connection import Connection
from hflint.lsp.diagnostics import ByUri, diagnose, failure
from hflint.lsp.documents import Snapshot
from hflint.lsp.worker import Job
from hflint.project.settings import SettingsError

# Enough to merge a burst of edits, yet short enough that findings follow while the user types.
_SECONDS_BEFORE_PUSH = 0.04
_SECONDS_BEFORE_REVIEW = 0.25


class _Report(NamedTuple):
    snapshot: Snapshot
    basis: object
    """All but the text that the diagnostics depend on."""
    diagnostics: ByUri


class Reporter:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._reports: dict[str, _Report] = {}
        self._review_is_due = False

    def opened(self, snapshot: Snapshot) -> None:
        self.changed(snapshot, after=0)

    def changed(self, snapshot: Snapshot, after: float = _SECONDS_BEFORE_PUSH) -> None:
        if not self._connection.client.pulls:
            self._connection.spawn(self._push(snapshot, after))
        self.review_soon()

    def closed(self, snapshot: Snapshot) -> None:
        report = self._reports.pop(snapshot.uri, None)
        if report and not self._connection.client.pulls:
            for uri in report.diagnostics:
                self._send(uri, [], None)
        self.review_soon()

    async def pull(self, uri: str) -> list[types.Diagnostic]:
        """An edit that arrives meanwhile is no reason to refuse: the answer is for the new text."""
        while snapshot := self._connection.documents.find(uri):
            if report := await self._report(snapshot):
                self._reports[snapshot.uri] = report
                self.review_soon()
                cell = snapshot.cell(uri)
                return report.diagnostics[cell[1].uri] if cell else []
        return []

    def review_soon(self) -> None:
        """Check again the documents whose imports, data files or settings have changed."""
        if not self._review_is_due:
            self._review_is_due = True
            self._connection.spawn(self._review())

    async def _push(self, snapshot: Snapshot, after: float) -> None:
        await asyncio.sleep(after)
        if not snapshot.outdated and (report := await self._report(snapshot)):
            self._publish(report)
            # The settings may have changed during the analysis.
            self.review_soon()
            if snapshot.is_notebook:
                self._connection.refresh_hints()

    async def _review(self) -> None:
        await asyncio.sleep(_SECONDS_BEFORE_REVIEW)
        self._review_is_due = False
        connection = self._connection
        renewed = differs = False
        # A report is made again only if its basis has changed.
        for uri in list(self._reports):
            old = self._reports.get(uri)
            report = old and await self._report(old.snapshot, old)
            if old is None or report is None or report is old:
                continue
            renewed = True
            differs |= report.diagnostics != old.diagnostics
            if connection.client.pulls:
                self._reports[uri] = report
            else:
                self._publish(report)
        if differs and connection.client.pulls and connection.client.refreshes_diagnostics:
            connection.server.workspace_diagnostic_refresh(None)
        if renewed:
            connection.refresh_hints()

    async def _report(self, snapshot: Snapshot, known: _Report | None = None) -> _Report | None:
        """None if the snapshot is outdated."""
        try:
            report = await self._connection.run(snapshot, partial(self._make, known))
        except JsonRpcContentModified:
            return None
        except Exception:
            self._connection.server.log_error(traceback.format_exc())
            report = _Report(snapshot, None, failure(snapshot))
        return None if snapshot.outdated else report

    def _make(self, known: _Report | None, job: Job) -> _Report:
        try:
            settings = job.checker.settings(job.snapshot.path, job.overrides)
            basis: object = (job.settings, settings, job.project())
        except SettingsError as error:
            basis = str(error)
        if known is not None and known.basis == basis:
            return known
        return _Report(job.snapshot, basis, diagnose(job, self._connection.client))

    def _publish(self, report: _Report) -> None:
        old = self._reports.get(report.snapshot.uri)
        self._reports[report.snapshot.uri] = report
        before = old.diagnostics if old else {}
        unedited = set(old.snapshot.buffers.values()) if old else set()
        for uri in before:
            if uri not in report.diagnostics:
                self._send(uri, [], None)
        for buffer in report.snapshot.buffers.values():
            diagnostics = report.diagnostics[buffer.uri]
            if buffer not in unedited or diagnostics != before[buffer.uri]:
                self._send(buffer.uri, diagnostics, buffer.version)

    def _send(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics, version)
        self._connection.server.text_document_publish_diagnostics(params)
