// Creates an endpoint if a URL is given, then lists the workspace's endpoints.
// HOOKYARD_TOKEN must be a workspace token with role ADMIN.
//
// HOOKYARD_URL=… HOOKYARD_TOKEN=hyw_… node client.ts https://acme.example/hooks
import { graphql } from "./generated/gql.ts";
import type {
  ListEndpointsQuery,
  TypedDocumentString,
} from "./generated/graphql.ts";

const CREATE_ENDPOINT = graphql(`
  mutation CreateEndpoint($url: String!) {
    createWebhookEndpoint(input: { url: $url, eventTypes: ["task.*"] }) {
      signingSecret
    }
  }
`);

const LIST_ENDPOINTS = graphql(`
  query ListEndpoints($iterator: String) {
    me {
      __typename
      ... on WorkspaceUser {
        workspace {
          webhookEndpoints(iterator: $iterator) {
            data {
              id
              url
              health {
                successRate
              }
            }
            iterator
          }
        }
      }
    }
  }
`);

/** Sends a GraphQL operation and returns its data, or throws its first error. */
async function executeOperation<Result, Variables>(
  query: TypedDocumentString<Result, Variables>,
  variables: Variables,
): Promise<Result> {
  const response = await fetch(`${process.env.HOOKYARD_URL}/graphql`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${process.env.HOOKYARD_TOKEN}`,
      "content-type": "application/json",
    },
    body: JSON.stringify({ query, variables }),
  });
  const { data, errors } = await response.json();
  if (errors) {
    const [error] = errors;
    throw new Error(`${error.extensions.code}: ${error.message}`);
  }
  return data;
}

/** Yields every endpoint of the workspace, fetching one page at a time. */
async function* listEndpoints() {
  let iterator: string | null = null;
  do {
    const { me }: ListEndpointsQuery = await executeOperation(LIST_ENDPOINTS, {
      iterator,
    });
    if (me?.__typename !== "WorkspaceUser") {
      throw new Error("HOOKYARD_TOKEN must be a workspace token");
    }
    yield* me.workspace.webhookEndpoints.data;
    iterator = me.workspace.webhookEndpoints.iterator ?? null;
  } while (iterator);
}

const [url] = process.argv.slice(2);
if (url) {
  const result = await executeOperation(CREATE_ENDPOINT, { url });
  console.log(result.createWebhookEndpoint.signingSecret);
}

for await (const endpoint of listEndpoints()) {
  console.log(endpoint.id, endpoint.url, endpoint.health.successRate ?? "-");
}
