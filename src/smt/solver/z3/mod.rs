//! The backend for the linked Z3 library, which runs on a worker thread.
//!
//! Z3's context is thread-local, so each backend gets a fresh one, and its results do not depend on earlier checks.
//! The thread can also be abandoned if Z3 is slow to respond to an interrupt.

mod strategy;
mod translation;
mod worker;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;

use super::backend::{Backend, SolverFailure};
use crate::base::budget::{self, AbortReason};
use crate::base::limits;
use crate::base::tuning::solver::{FUEL_PER_Z3_UNIT, Z3_FUEL_PER_DEFINITION, Z3_STARTUP_FUEL};
use crate::smt::term::{Query, Term};
use strategy::{CheckOutcome, CheckResult};
use worker::{POLL_INTERVAL, Request, Response};

pub(super) struct Z3Backend {
    request_sender: Sender<Request>,
    response_receiver: Receiver<Response>,
}

impl Z3Backend {
    /// Spawns the worker thread, which exits after the backend is dropped.
    pub fn start() -> Z3Backend {
        budget::consume_fuel(Z3_STARTUP_FUEL);
        let (request_sender, request_receiver) = mpsc::channel();
        let (response_sender, response_receiver) = mpsc::channel();
        let run_worker = move || worker::serve_requests(request_receiver, response_sender);
        if let Err(error) = thread::Builder::new().stack_size(limits::STACK_BYTES).spawn(run_worker) {
            SolverFailure::error(format!("cannot start a thread for Z3: {error}")).abort();
        }
        Z3Backend { request_sender, response_receiver }
    }

    /// Sends `query` to the worker and waits for the outcome. If the wait aborts, the worker interrupts Z3.
    fn run_on_worker(&self, query: Query, max_units: u64) -> CheckOutcome {
        let (_cancellation_guard, cancellation) = mpsc::channel();
        // If the worker has died, the loop below detects that.
        self.request_sender.send(Request { query, max_units, cancellation }).ok();
        loop {
            match self.response_receiver.recv_timeout(POLL_INTERVAL) {
                Ok(Ok(outcome)) => return outcome,
                Ok(Err(error)) => {
                    let message = format!("Z3 returned `unknown`: cannot start a thread: {error}");
                    SolverFailure::error(message).abort()
                }
                Err(RecvTimeoutError::Timeout) => budget::check_limits(),
                Err(RecvTimeoutError::Disconnected) => {
                    SolverFailure::error("Z3 failed, perhaps for lack of memory").abort()
                }
            }
        }
    }
}

impl Backend for Z3Backend {
    fn check_sat(&mut self, query: Query) -> Option<Vec<Term>> {
        budget::consume_fuel(Z3_FUEL_PER_DEFINITION * query.definitions.len() as u64);
        let max_units = budget::fuel_remaining().map_or(u64::MAX, |fuel| fuel / FUEL_PER_Z3_UNIT + 1);
        let outcome = self.run_on_worker(query, max_units);
        let fuel = outcome.units_consumed * FUEL_PER_Z3_UNIT;
        let values = match outcome.result {
            CheckResult::Sat(numerals) => Some(numerals.iter().map(|numeral| parse_numeral(numeral)).collect()),
            CheckResult::Unsat => None,
            CheckResult::ResourceLimit => {
                budget::consume_fuel(fuel);
                budget::abort(AbortReason::OutOfFuel)
            }
            CheckResult::Unknown(reason) => SolverFailure::unknown(format!("Z3 returned `unknown`: {reason}")).abort(),
        };
        budget::consume_fuel(fuel);
        values
    }
}

fn parse_numeral(numeral: &str) -> Term {
    Term::parse(numeral).unwrap_or_else(|| {
        budget::abort_limit_exceeded("Z3's model contains a number that exceeds the limit on integers")
    })
}
