//! Tests of the whole scheduler, against a simulated queue and clock.

mod properties;
mod scenarios;
mod simulation;
