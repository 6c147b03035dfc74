//! The worker thread that calls Z3, and the watchdog thread that interrupts a canceled query.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::thread;
use std::time::Duration;

use z3::Context;

use super::strategy::{CheckOutcome, TacticPortfolio};
use super::translation::Translation;
use crate::smt::term::Query;

/// How often a waiting thread checks its deadline or for cancellation.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub(super) struct Request {
    pub query: Query,
    /// The limit on Z3's resource count for this query.
    pub max_units: u64,
    /// Nothing is sent on this channel. Dropping its sender cancels the request.
    pub cancellation: Receiver<()>,
}

/// An error means that the watchdog thread could not be spawned.
pub(super) type Response = io::Result<CheckOutcome>;

/// Sends a response for each request, until either channel is disconnected.
pub(super) fn serve_requests(request_receiver: Receiver<Request>, response_sender: Sender<Response>) {
    let mut portfolio = TacticPortfolio::default();
    for request in request_receiver {
        if response_sender.send(handle_request(request, &mut portfolio)).is_err() {
            break;
        }
    }
}

fn handle_request(request: Request, portfolio: &mut TacticPortfolio) -> Response {
    let Request { query, max_units, cancellation } = request;
    let translation = Translation::new(&query);
    let context = Context::thread_local();
    let context_handle = context.handle();
    let is_canceled = &AtomicBool::new(false);
    thread::scope(|scope| {
        // The guard is dropped when this closure returns or unwinds, which stops the watchdog.
        let (_completion_guard, completion) = mpsc::channel::<()>();
        let run_watchdog = move || {
            while completion.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // Z3 ignores an interrupt that arrives before it starts solving, so the interrupt is repeated.
                if cancellation.try_recv() == Err(TryRecvError::Disconnected) {
                    is_canceled.store(true, Ordering::Relaxed);
                    context_handle.interrupt();
                }
            }
        };
        thread::Builder::new().spawn_scoped(scope, run_watchdog)?;
        Ok(portfolio.check_sat(&translation, max_units, is_canceled))
    })
}
