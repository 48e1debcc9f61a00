import { randomUUID } from "node:crypto";
import { expect } from "@playwright/test";
import { OPERATOR_TOKEN } from "./dev-server.ts";

export interface WorkspaceToken {
  id: string;
  token: string;
}

export interface EndpointHealth {
  successes: number;
  failures: number;
}

export interface Workflow {
  id: string;
  url: string;
  secret: string;
}

/** A workspace on a test server, with the API calls that set up test data. */
export class Workspace {
  readonly id = randomUUID();
  readonly serverUrl: string;
  /** A token with role ADMIN and access READ_WRITE. */
  adminToken = "";

  private constructor(serverUrl: string) {
    this.serverUrl = serverUrl;
  }

  static async create(
    serverUrl: string,
    name = "Acme Inc",
  ): Promise<Workspace> {
    const workspace = new Workspace(serverUrl);
    await workspace.#executeMutation(
      OPERATOR_TOKEN,
      "createWorkspace",
      { id: workspace.id, name },
      "id",
    );
    const { token } = await workspace.createToken();
    workspace.adminToken = token;
    return workspace;
  }

  /** Creates a token like `adminToken`, with `overrides` applied to the input. */
  createToken(overrides: object = {}): Promise<WorkspaceToken> {
    const input = {
      workspaceId: this.id,
      userId: "user-1042",
      role: "ADMIN",
      access: "READ_WRITE",
      ...overrides,
    };
    return this.#executeMutation(
      OPERATOR_TOKEN,
      "createWorkspaceToken",
      input,
      "id token",
    );
  }

  async revokeToken(tokenId: string): Promise<void> {
    await this.#executeOperation(
      OPERATOR_TOKEN,
      "mutation($tokenId: ID!) { revokeToken(tokenId: $tokenId) }",
      { tokenId },
    );
  }

  /** Returns a single-use sign-in link with the permissions of `token`. */
  async createPortalLink(token = this.adminToken): Promise<string> {
    const link = await this.#executeOperation<{ url: string }>(
      token,
      "mutation { createPortalLink { url } }",
    );
    return link.url;
  }

  /** Creates an endpoint and returns its id. */
  async createEndpoint(input: object): Promise<string> {
    const { endpoint } = await this.#executeMutation<{
      endpoint: { id: string };
    }>(this.adminToken, "createWebhookEndpoint", input, "endpoint { id }");
    return endpoint.id;
  }

  async updateEndpoint(endpointId: string, changes: object): Promise<void> {
    await this.#executeMutation(
      this.adminToken,
      "updateWebhookEndpoint",
      { endpointId, ...changes },
      "id",
    );
  }

  /** Returns the endpoint's counts of successful and failed attempts. */
  async getEndpointHealth(endpointId: string): Promise<EndpointHealth> {
    const query = `query($endpointId: ID!) {
      me {
        ... on WorkspaceUser {
          workspace {
            webhookEndpoint(id: $endpointId) { health { successes failures } }
          }
        }
      }
    }`;
    const user = await this.#executeOperation<{
      workspace: { webhookEndpoint: { health: EndpointHealth } };
    }>(this.adminToken, query, { endpointId });
    return user.workspace.webhookEndpoint.health;
  }

  /** Rotates the endpoint's signing secret and returns the new secret. */
  async rotateEndpointSecret(endpointId: string): Promise<string> {
    const { signingSecret } = await this.#executeMutation<{
      signingSecret: string;
    }>(
      this.adminToken,
      "rotateWebhookEndpointSecret",
      { endpointId },
      "signingSecret",
    );
    return signingSecret;
  }

  async resendDelivery(endpointId: string, eventId: string): Promise<void> {
    const mutation = `mutation($endpointId: ID!, $eventId: ID!) {
      resendDelivery(endpointId: $endpointId, eventId: $eventId) { status }
    }`;
    await this.#executeOperation(this.adminToken, mutation, {
      endpointId,
      eventId,
    });
  }

  /**
   * Publishes a `task.running` event and returns its id.
   *
   * @param extraMembers JSON object members that are appended to the payload
   * verbatim, because `JSON.stringify` would normalize numbers such as `1.10`.
   */
  async publishEvent(extraMembers = '"note":"none"'): Promise<string> {
    const requiredFields = JSON.stringify({
      id: randomUUID(),
      occurredAt: "2027-01-04T09:30:00.000Z",
      clientId: "c-1",
      taskId: "t-1",
      taskType: "BINDER",
      status: "RUNNING",
      errorMessage: null,
      customerError: null,
      taxPrepResult: null,
    });
    const requiredMembers = requiredFields.slice(1, -1);
    const payload = `{${requiredMembers},${extraMembers}}`;
    const body = `{"workspaceId":"${this.id}","eventType":"task.running","payload":${payload}}`;
    const response = await this.#postJson("/events", OPERATOR_TOKEN, body);
    expect(response.ok, `POST /events: ${response.status}`).toBe(true);
    const event = await response.json();
    return event.id;
  }

  /**
   * Registers version 1 of the event type `name` in the server's catalog.
   * Returns the error message, or undefined if it succeeds.
   */
  async registerEventType(
    name: string,
    payloadSchema: unknown,
  ): Promise<string | undefined> {
    const query = `mutation($input: RegisterEventTypeInput!) {
      registerEventType(input: $input) { name }
    }`;
    const input = { name, version: "1", description: name, payloadSchema };
    const body = JSON.stringify({ query, variables: { input } });
    const response = await this.#postJson("/graphql", OPERATOR_TOKEN, body);
    const { errors } = await response.json();
    return errors?.[0].message;
  }

  /** Publishes `payload`, which may be invalid, and returns the response. */
  postEvent(eventType: string, payload: unknown): Promise<Response> {
    const body = JSON.stringify({ workspaceId: this.id, eventType, payload });
    return this.#postJson("/events", OPERATOR_TOKEN, body);
  }

  createWorkflow(input: object): Promise<Workflow> {
    return this.#executeMutation(
      this.adminToken,
      "createWorkflow",
      input,
      "id url secret",
    );
  }

  /** Publishes the workflow's draft and sets its state to LIVE. */
  async activateWorkflow(workflowId: string): Promise<void> {
    const mutation = `mutation($workflowId: ID!) {
      publishWorkflow(workflowId: $workflowId) { id }
      updateWorkflow(input: { workflowId: $workflowId, state: LIVE }) { id }
    }`;
    await this.#executeOperation(this.adminToken, mutation, { workflowId });
  }

  /** Posts `body` to the workflow's trigger URL. */
  triggerWorkflow(
    { url, secret }: Pick<Workflow, "url" | "secret">,
    body: string,
  ): Promise<Response> {
    return this.#postJson(url, secret, body);
  }

  #postJson(path: string, token: string, body: string): Promise<Response> {
    return fetch(new URL(path, this.serverUrl), {
      method: "POST",
      headers: {
        authorization: `Bearer ${token}`,
        "content-type": "application/json",
      },
      body,
    });
  }

  async registerDefinition(input: object): Promise<void> {
    await this.#executeMutation(
      OPERATOR_TOKEN,
      "registerEventType",
      input,
      "name",
    );
  }

  /** Publishes one event with a payload for each version, and returns its id. */
  async publishVersions(eventType: string, payloads: object): Promise<string> {
    const body = JSON.stringify({ workspaceId: this.id, eventType, payloads });
    const response = await this.#postJson("/events", OPERATOR_TOKEN, body);
    expect(response.status).toBe(202);
    const { id } = await response.json();
    return id;
  }

  /** Sends a GraphQL operation that must succeed, and returns its first root field. */
  async #executeOperation<Result>(
    token: string,
    query: string,
    variables: object = {},
  ): Promise<Result> {
    const body = JSON.stringify({ query, variables });
    const response = await this.#postJson("/graphql", token, body);
    const { data, errors } = await response.json();
    expect(errors).toBeUndefined();
    const [firstField] = Object.values(data);
    return firstField as Result;
  }

  /** Calls the mutation `name`, whose only argument is `input: <Name>Input!`. */
  #executeMutation<Result>(
    token: string,
    name: string,
    input: object,
    selectionSet: string,
  ): Promise<Result> {
    const inputType = `${name.charAt(0).toUpperCase()}${name.slice(1)}Input`;
    const mutation = `mutation($input: ${inputType}!) {
      ${name}(input: $input) { ${selectionSet} }
    }`;
    return this.#executeOperation(token, mutation, { input });
  }
}
