import * as path from "node:path";
import * as vscode from "vscode";
import { RULE_SCHEME } from "./client";
import type { Server } from "./server";

/** A finding's code links to `hflint-rule:/NAME.md`, and the server has the text. */
export function serveRulePages(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(RULE_SCHEME, {
    async provideTextDocumentContent(uri, token) {
      const client = await server.running();
      if (!client) throw new Error("hflint's server is not running.");
      const name = path.posix.basename(uri.path, ".md");
      return client.sendRequest<string>("hflint/rulePage", { name }, token);
    },
  });
}
