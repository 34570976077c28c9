"""The editor's settings for each open document."""

import asyncio
from collections.abc import Mapping

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

SECTION = "hflint"
_SECONDS_TO_WAIT = 3.0

Table = Mapping[str, object]


class Configuration:
    """Those of a document's scope win over those sent for the whole session."""

    def __init__(self, server: LanguageServer, initial: object, *, can_ask: bool) -> None:
        self._server = server
        self._can_ask = can_ask
        self._initial = _given(initial)
        self._sent: Table = {}
        self._scoped: dict[str, asyncio.Future[Table]] = {}

    async def of(self, uri: str) -> Table:
        if not self._can_ask:
            return {**self._initial, **self._sent}
        if uri not in self._scoped:
            self._scoped[uri] = asyncio.ensure_future(self._ask(uri))
        # Other requests may be waiting for the same answer when this one is cancelled.
        return {**self._initial, **await asyncio.shield(self._scoped[uri])}

    def change(self, settings: object) -> None:
        self._sent = _given(settings.get(SECTION) if isinstance(settings, Mapping) else None)
        self.forget_all()

    def forget(self, uri: str) -> None:
        self._scoped.pop(uri, None)

    def forget_all(self) -> None:
        self._scoped.clear()

    async def _ask(self, uri: str) -> Table:
        params = types.ConfigurationParams([types.ConfigurationItem(uri, SECTION)])
        try:
            async with asyncio.timeout(_SECONDS_TO_WAIT):
                answer = await self._server.workspace_configuration_async(params)
        except (JsonRpcException, TimeoutError):
            return self._sent
        return (_given(answer[0]) if isinstance(answer, list) and answer else {}) or self._sent


def _given(table: object) -> Table:
    """Editors send an empty value for a setting that the user has left alone."""
    if not isinstance(table, Mapping):
        return {}
    return {key: value for key, value in table.items() if value not in (None, "", [], {})}
