import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtempDisposable } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { startHttpServer } from "./http-server.ts";
import { HOOKYARD_BINARY } from "./paths.ts";

export const OPERATOR_TOKEN = "the-operator-token-that-the-tests-use";

/** A running `hookyard dev`, and a site that embeds its portal in an iframe. */
export interface DevServer extends AsyncDisposable {
  url: string;
  /** The single-use sign-in link that `hookyard dev` printed. */
  portalLink: string;
  /** The embedding site's origin that is in `HOOKYARD_FRAME_ANCESTORS`. */
  trustedOrigin: string;
  /** An origin of the same site that is not in `HOOKYARD_FRAME_ANCESTORS`. */
  untrustedOrigin: string;
}

/** Returns the URL of a page on `origin` that embeds `frameUrl` in an iframe. */
export function buildEmbeddingUrl(origin: string, frameUrl: string): string {
  return `${origin}/?${new URLSearchParams({ frameUrl })}`;
}

function serveEmbeddingPage(
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const { searchParams } = new URL(request.url ?? "/", "http://localhost");
  const frameUrl = searchParams.get("frameUrl") ?? "";
  response.setHeader("content-type", "text/html");
  response.end(`<iframe width="900" height="600" src="${frameUrl}"></iframe>`);
}

async function readPortalLink(stdout: Readable): Promise<string> {
  for await (const line of createInterface(stdout)) {
    const match = line.match(/http\S+\/portal\S+/);
    if (match) {
      return match[0];
    }
  }
  throw new Error(
    `${HOOKYARD_BINARY} dev exited without printing a portal link`,
  );
}

/** Starts `hookyard dev` on an ephemeral port, with a temporary data directory. */
export async function startDevServer(): Promise<DevServer> {
  await using resources = new AsyncDisposableStack();

  const embeddingSite = resources.use(
    await startHttpServer(serveEmbeddingPage),
  );
  const trustedOrigin = `http://localhost:${embeddingSite.port}`;
  const untrustedOrigin = `http://127.0.0.1:${embeddingSite.port}`;

  // When the tests run as root, Postgres runs as another user, which needs
  // search permission on the data directory and its ancestors.
  const dataDirectory = resources.use(
    await mkdtempDisposable("/tmp/hookyard-"),
  );
  await chmod(dataDirectory.path, 0o755);

  const child = spawn(HOOKYARD_BINARY, ["dev"], {
    env: {
      PATH: process.env.PATH,
      HOOKYARD_DATA_DIR: dataDirectory.path,
      HOOKYARD_LISTEN: "127.0.0.1:0",
      HOOKYARD_OPERATOR_TOKEN: OPERATOR_TOKEN,
      HOOKYARD_BRAND: "Ledgerly",
      HOOKYARD_FRAME_ANCESTORS: trustedOrigin,
      HOOKYARD_LOG_LEVEL: "error",
    },
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(child, "spawn");
  const closed = once(child, "close");
  resources.defer(async () => {
    child.kill();
    await closed;
  });

  const portalLink = await readPortalLink(child.stdout);
  // Discard further output, so that a full pipe cannot block the server.
  child.stdout.resume();

  const ownedResources = resources.move();
  return {
    url: new URL(portalLink).origin,
    portalLink,
    trustedOrigin,
    untrustedOrigin,
    [Symbol.asyncDispose]: () => ownedResources.disposeAsync(),
  };
}
