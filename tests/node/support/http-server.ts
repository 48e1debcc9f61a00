import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";

export interface HttpServer extends Disposable {
  port: number;
}

/** Starts an HTTP server on an ephemeral loopback port. */
export async function startHttpServer(
  handleRequest: RequestListener,
): Promise<HttpServer> {
  const server = createServer(handleRequest);
  server.listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  return {
    port,
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}
