"""Checks documents as the user has configured. Every front end goes through here."""

import os
from collections.abc import Callable

from hflint.analysis.findings import Result
from hflint.analysis.session import Session
from hflint.catalogue import all_rules
from hflint.project.settings import Overrides, Settings, resolve_settings
from hflint.project.workspace import Project, Workspace
from hflint.source.document import Document

NO_OVERRIDES = Overrides()


class Checker:
    """Remembers each document until `forget`. It is not safe to share between threads."""

    def __init__(self, workspace: Workspace | None = None) -> None:
        self.workspace = workspace or Workspace()
        self._sessions: dict[str, Session] = {}
        self._names = tuple(rule.name for rule in all_rules())

    def check(
        self,
        document: Document,
        overrides: Overrides = NO_OVERRIDES,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> Result:
        """Raises SettingsError or Cancelled. `workspace.refresh()` notices changes on disk."""
        settings = self.settings(document.path, overrides)
        project = self.workspace.project(document, settings.targets, settings.python)
        if document.path not in self._sessions:
            self._sessions[document.path] = Session(all_rules())
        result = self._sessions[document.path].analyse(document, project, is_cancelled)
        return result._replace(
            findings=[
                finding._replace(severity=settings.severity.get(finding.code, finding.severity))
                for finding in result.findings
                if finding.code in settings.enabled
            ]
        )

    def session(self, path: str) -> Session | None:
        return self._sessions.get(path)

    def project(self, document: Document, overrides: Overrides = NO_OVERRIDES) -> Project:
        settings = self.settings(document.path, overrides)
        return self.workspace.project(document, settings.targets, settings.python)

    def settings(self, path: str, overrides: Overrides = NO_OVERRIDES) -> Settings:
        return resolve_settings(self.workspace.files, os.path.dirname(path), overrides, self._names)

    def forget(self, path: str) -> None:
        self._sessions.pop(path, None)
