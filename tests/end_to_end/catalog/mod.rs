//! The event catalog: loading it, changing it, and validating payloads against its schemas.

mod base_comparison;
mod built_in;
mod bundling;
mod directory_loading;
mod file_access;
mod file_formats;
mod http_caching;
mod json_schema;
mod large_catalogs;
mod openapi_export;
mod openapi_import;
mod registration;
mod schemars_output;
mod source_files;
mod violations;
