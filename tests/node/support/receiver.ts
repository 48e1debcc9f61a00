import { text } from "node:stream/consumers";
import { expect } from "@playwright/test";
import { startHttpServer } from "./http-server.ts";

export interface RecordedRequest {
  headers: Record<string, string>;
  body: string;
}

/** A webhook receiver that records requests and sends a configurable response. */
export class MockReceiver implements Disposable {
  url = "";
  responseStatus = 200;
  responseBody = "";
  readonly requests: RecordedRequest[] = [];
  readonly #resources = new DisposableStack();

  static async start(): Promise<MockReceiver> {
    const receiver = new MockReceiver();
    const server = await startHttpServer(async (request, response) => {
      const headers = request.headers as Record<string, string>;
      const body = await text(request);
      receiver.requests.push({ headers, body });
      response.writeHead(receiver.responseStatus).end(receiver.responseBody);
    });
    receiver.#resources.use(server);
    receiver.url = `http://127.0.0.1:${server.port}/hooks`;
    return receiver;
  }

  /** Waits until exactly one request has been received, and returns it. */
  async waitForSingleRequest(): Promise<RecordedRequest> {
    await expect.poll(() => this.requests.length).toBe(1);
    return this.requests[0] as RecordedRequest;
  }

  [Symbol.dispose](): void {
    this.#resources.dispose();
  }
}
