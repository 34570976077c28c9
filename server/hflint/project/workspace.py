"""The one door from the analysis to the disk."""

import os
from collections.abc import Mapping

from hflint.facts import Reader, Table
from hflint.project.checkpoints.reader import Checkpoints
from hflint.project.environment import find_environment
from hflint.project.files import Files
from hflint.project.library_facts import LibraryFacts
from hflint.project.locations import Location
from hflint.project.modules import Modules
from hflint.project.sources import Sources
from hflint.project.versions import Versions, resolve_versions
from hflint.source.document import Document
from hflint.source.syntax import Syntax

_KEPT_PROJECTS = 256
# Every watched path is looked at on each keystroke, and those no longer needed pile up.
_WATCHED_AFTER_CLOSING = 200
_MOST_WATCHED = 2000


class Workspace:
    """One for each process. It is not safe to share between threads."""

    def __init__(self) -> None:
        self.files = Files()
        self._sources = Sources(self.files)
        self._projects: dict[str, Project] = {}

    def set_buffer(self, path: str, text: str | None) -> None:
        """Gives the editor's text of a file; None once it is closed."""
        path = os.path.abspath(path)
        buffers = self._sources.buffers
        opened_or_closed = (path in buffers) == (text is None)
        if text is not None:
            buffers[path] = text
        else:
            buffers.pop(path, None)
            self._projects.pop(path, None)
            self._forget_beyond(_WATCHED_AFTER_CLOSING)
        # An import that looked for this file would now end differently.
        if opened_or_closed and path in self.files.watched() and not self.files.is_file(path):
            self.files.invalidate()

    def refresh(self) -> None:
        """Notices changes on disk."""
        self._forget_beyond(_MOST_WATCHED)
        self.files.refresh()

    def project(
        self, document: Document, targets: Mapping[str, str], python: str | None
    ) -> "Project":
        """The same object for as long as every answer that it gave still holds."""
        path = os.path.abspath(document.path)
        versions = resolve_versions(self.files, document, targets, python)
        environment = find_environment(self.files, os.path.dirname(path), python)
        site_packages = environment.site_packages if environment else ()
        project = self._projects.pop(path, None)
        if project is None or not project.is_current(versions, site_packages):
            project = Project(self.files, self._sources, path, versions, site_packages)
        self._projects[path] = project
        if len(self._projects) > _KEPT_PROJECTS:
            del self._projects[next(iter(self._projects))]
        return project

    def _forget_beyond(self, limit: int) -> None:
        if len(tuple(self.files.watched())) > limit:
            self.files.invalidate()


class Project:
    """The world as one document sees it: all of `Facts`, and the user's own modules."""

    def __init__(
        self,
        files: Files,
        sources: Sources,
        path: str,
        versions: Versions,
        site_packages: tuple[str, ...],
    ) -> None:
        self.versions = versions
        self._files = files
        self._generation = files.generation
        self._sources = sources
        self._path = path
        self._site_packages = site_packages
        self._location = Location.of(files, os.path.dirname(path))
        self._modules = Modules(files, sources, self._location, site_packages)
        self._loaded: dict[str, tuple[str | None, Syntax | None]] = {}

        checkpoints = Checkpoints(files, self._location)
        self.checkpoint = checkpoints.checkpoint
        self.has_token = checkpoints.has_token

        libraries = LibraryFacts.of(files, versions)
        self.version = libraries.version
        self.at_least = libraries.at_least
        self.exists = libraries.exists
        self.signature = libraries.signature
        self.bases = libraries.bases
        self.pipeline_tasks = libraries.pipeline_tasks
        self.auto_class = libraries.auto_class
        self.model_class = libraries.model_class
        self.tokenizer_class = libraries.tokenizer_class
        self.tokenizer_inputs = libraries.tokenizer_inputs
        self.default_lora_targets = libraries.default_lora_targets

    def is_current(self, versions: Versions, site_packages: tuple[str, ...]) -> bool:
        return (
            self._generation == self._files.generation
            and (versions, site_packages) == (self.versions, self._site_packages)
            and all(self._sources.text(path) == text for path, (text, _) in self._loaded.items())
        )

    def find_module(self, name: str, level: int, importer: str) -> tuple[str, Syntax | None] | None:
        """The module's file, or a namespace package's folder; None if it is not the user's.

        There is no syntax for a namespace package, for a file that cannot be read, or for the
        checked document itself, which is already being run.
        """
        module = self._modules.find(name, level, importer)
        if module is None:
            return None
        path = module.path
        if module.is_namespace or path == self._path:
            return path, None
        if path not in self._loaded:
            self._loaded[path] = (self._sources.text(path), self._sources.syntax(path))
        return path, self._loaded[path][1]

    def hub_dataset(self, name: str, config: str | None) -> Mapping[str, Table] | None:
        from hflint.project.data.hub import read_hub_dataset

        # `load_dataset` prefers a local folder of that name.
        local = self._location.resolve(self._files, name)
        if local is not None and self._files.is_folder(local):
            return None
        key = ("hub dataset", name, config)
        return self._files.cached(key, lambda: read_hub_dataset(self._files, name, config))

    def saved_dataset(self, folder: str) -> Table | Mapping[str, Table] | None:
        from hflint.project.data.saved import read_saved

        found = self._location.resolve(self._files, folder)
        if found is None:
            return None
        return self._files.cached(("saved", found), lambda: read_saved(self._files, found))

    def table(self, path: str, reader: Reader) -> Table | None:
        from hflint.project.data.tables import read_table

        found = self._location.resolve(self._files, path)
        if found is None:
            return None
        # By its spelling, since `index_col=0` and `index_col=False` compare equal.
        key = ("table", found, repr(reader))
        return self._files.cached(key, lambda: read_table(self._files, found, reader))

    def text(self, path: str) -> str | None:
        from hflint.project.data.tables import read_text

        found = self._location.resolve(self._files, path)
        if found is None:
            return None
        return self._files.cached(("text", found), lambda: read_text(self._files, found))
