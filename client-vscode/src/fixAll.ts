import * as vscode from "vscode";
import { offer, RESTART, SHOW_LOG } from "./messages";
import type { Server } from "./server";

const MESSAGE_MS = 5000;

/** Applies the safe fixes of the active script or notebook. */
export async function fixAll(server: Server): Promise<void> {
  if (!(await server.running())) {
    void offer("hflint's server is not running.", SHOW_LOG, RESTART);
    return;
  }
  const { kind, documents } = activeProgram();
  const first = documents[0];
  if (!first) {
    vscode.window.setStatusBarMessage("hflint: open a Python file or notebook first", MESSAGE_MS);
    return;
  }
  const versions = () => documents.map((document) => document.version).join();
  const before = versions();
  const [action] = await vscode.commands.executeCommand<vscode.CodeAction[]>(
    "vscode.executeCodeActionProvider",
    first.uri,
    new vscode.Range(0, 0, 0, 0),
    kind,
  );
  if (versions() !== before) {
    vscode.window.setStatusBarMessage("hflint: the text changed, so nothing was fixed", MESSAGE_MS);
  } else if (action?.edit) {
    await vscode.workspace.applyEdit(action.edit);
  } else {
    vscode.window.setStatusBarMessage("hflint: no safe fixes", MESSAGE_MS);
  }
}

function activeProgram(): { kind: string; documents: vscode.TextDocument[] } {
  const isPython = (document: vscode.TextDocument) => document.languageId === "python";
  const notebook = vscode.window.activeNotebookEditor?.notebook;
  if (notebook) {
    const cells = notebook.getCells().map((cell) => cell.document);
    return { kind: "notebook.source.fixAll.hflint", documents: cells.filter(isPython) };
  }
  const script = vscode.window.activeTextEditor?.document;
  return { kind: "source.fixAll.hflint", documents: script && isPython(script) ? [script] : [] };
}
