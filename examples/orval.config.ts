import { defineConfig } from "orval";

// Generates the types for publisher.ts from Hookyard's OpenAPI document.
export default defineConfig({
  events: {
    input: "openapi.json",
    output: { target: "generated/events.ts", client: "fetch" },
  },
});
