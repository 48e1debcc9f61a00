import type { CodegenConfig } from "@graphql-codegen/cli";

// Generates types for the operations in client.ts. GRAPHQL_SCHEMA is the path of
// Hookyard's schema file, or the URL of a server's GraphQL API.
export default {
  schema: process.env.GRAPHQL_SCHEMA ?? "../schema.graphql",
  documents: "client.ts",
  importExtension: ".ts",
  generates: {
    "generated/": {
      preset: "client",
      presetConfig: { fragmentMasking: false },
      config: {
        documentMode: "string",
        enumsAsTypes: true,
        useTypeImports: true,
        scalars: { Date: "string", JSON: "unknown" },
      },
    },
  },
} satisfies CodegenConfig;
