import { join, resolve } from "node:path";

export const PACKAGE_ROOT = resolve(import.meta.dirname, "..");
export const REPOSITORY_ROOT = resolve(PACKAGE_ROOT, "../..");

const TARGET_DIRECTORY = resolve(
  REPOSITORY_ROOT,
  process.env.CARGO_TARGET_DIR ?? "target",
);

export const HOOKYARD_BINARY = join(TARGET_DIRECTORY, "debug/hookyard");

/** The interpreter of the virtual environment that `make clients` creates. */
export const PYTHON_BINARY = join(TARGET_DIRECTORY, "python/bin/python");
