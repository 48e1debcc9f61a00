//! Load benchmarks, printed as a Markdown table.
//!
//! Each case uses a new database and a server with default settings. The arguments select groups
//! of cases: `deliver`, `shapes`, `calls`, `portal`, `large`, `neighbors` and `soak`. Without
//! arguments, every group except `soak` runs.

#[allow(
    dead_code,
    unused_imports,
    reason = "the end-to-end tests use the other items"
)]
#[path = "../../tests/end_to_end/support/mod.rs"]
mod support;

mod api_calls;
mod deliveries;
mod environment;
mod large_datasets;
mod load_generator;
mod neighbors;
mod portal;
mod workload;

use std::fmt::Display;

/// Prints one row of the result table.
fn print_result(label: &str, result: impl Display) {
    println!("| {label} | {result} |");
}

// The runtime is single-threaded, so that the server and Postgres get the remaining cores.
#[tokio::main(flavor = "current_thread")]
async fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` also runs this binary, but without `--bench`.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    rlimit::increase_nofile_limit(1 << 16).unwrap();

    let has_group_arguments = arguments.len() > 1;
    let is_selected = |group: &str| {
        if has_group_arguments {
            arguments.iter().any(|argument| argument == group)
        } else {
            group != "soak"
        }
    };

    println!("| case | result |\n| --- | --- |");
    if is_selected("deliver") {
        deliveries::run_standard_cases().await;
    }
    if is_selected("shapes") {
        deliveries::run_workload_variants().await;
    }
    if is_selected("calls") {
        api_calls::run_cases().await;
    }
    if is_selected("portal") {
        portal::run_cases().await;
    }
    if is_selected("large") {
        large_datasets::run_cases().await;
    }
    if is_selected("neighbors") {
        neighbors::run_cases().await;
    }
    if is_selected("soak") {
        deliveries::run_soak_test().await;
    }
}
