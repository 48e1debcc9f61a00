//! Aborts a validation that exceeds its budget of CPU time or errors.
//!
//! The validator has no such limits and cannot be cancelled. So `budgeted_json` charges each read
//! of the payload to a thread-local budget, and this module unwinds the stack when it is exceeded.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use nix::time::ClockId;

/// The CPU time limit of one validation. A payload of the maximum size needs about 1% of it.
///
/// It is not wall-clock time, so that an overloaded or stalled machine rejects no valid payload.
pub const MAX_CPU_TIME: Duration = Duration::from_secs(2);
const MAX_ERRORS: usize = 2000;
/// The number of reads between two checks of the CPU clock, each of which is a system call.
const READS_PER_CLOCK_CHECK: usize = 20_000;

thread_local! {
    static READS_SINCE_CLOCK_CHECK: Cell<usize> = const { Cell::new(0) };
    static ERROR_COUNT: Cell<usize> = const { Cell::new(0) };
    /// Set at the first clock check, so that a short validation never reads the clock.
    static CPU_DEADLINE: Cell<Option<Duration>> = const { Cell::new(None) };
}

/// The unwind payload that distinguishes an exceeded budget from a panic.
struct BudgetExceeded;

/// Runs `validate` with a new budget. Returns `None` if it exceeds the budget.
pub fn run_with_budget<T>(validate: impl FnOnce() -> T) -> Option<T> {
    READS_SINCE_CLOCK_CHECK.set(0);
    ERROR_COUNT.set(0);
    CPU_DEADLINE.set(None);
    match catch_unwind(AssertUnwindSafe(validate)) {
        Ok(output) => Some(output),
        Err(panic) if panic.is::<BudgetExceeded>() => None,
        Err(panic) => resume_unwind(panic),
    }
}

/// Counts reads of the payload, and periodically checks the CPU deadline.
pub fn charge_reads(read_count: usize) {
    let total_reads = READS_SINCE_CLOCK_CHECK.get() + read_count;
    if total_reads < READS_PER_CLOCK_CHECK {
        READS_SINCE_CLOCK_CHECK.set(total_reads);
    } else {
        READS_SINCE_CLOCK_CHECK.set(0);
        check_cpu_deadline();
    }
}

/// Counts one validation error, and aborts the validation if there are more than `MAX_ERRORS`.
pub fn charge_error() {
    let previous_count = ERROR_COUNT.get();
    ERROR_COUNT.set(previous_count + 1);
    if previous_count == MAX_ERRORS {
        abort_validation();
    }
}

#[cold]
fn check_cpu_deadline() {
    let cpu_time: Duration = ClockId::CLOCK_THREAD_CPUTIME_ID
        .now()
        .expect("CLOCK_THREAD_CPUTIME_ID is available on every thread")
        .into();
    match CPU_DEADLINE.get() {
        None => CPU_DEADLINE.set(Some(cpu_time + MAX_CPU_TIME)),
        Some(deadline) if cpu_time > deadline => abort_validation(),
        Some(_) => {}
    }
}

/// Unwinds to [`run_with_budget`]. Unlike `panic!`, it does not run the panic hook.
pub fn abort_validation() -> ! {
    resume_unwind(Box::new(BudgetExceeded))
}
