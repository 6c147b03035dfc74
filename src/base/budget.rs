//! Timeouts, cancellation, the memory limit and fuel, which apply to every phase.
//!
//! Every long-running loop calls [`consume_fuel`]. When a limit is exceeded, the computation aborts: it unwinds to the
//! nearest [`run_with_budget`], so no function in between needs to return a `Result`.
//!
//! Fuel is a deterministic resource count, of which one unit takes very roughly 50 ns. Unlike elapsed time it is the
//! same in every run, so engines are scheduled by fuel.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::base::memory;

/// The fuel limit that is never reached.
pub const UNLIMITED: u64 = u64::MAX;
/// The fuel consumed between two checks of the deadline.
const LIMIT_CHECK_INTERVAL_FUEL: u64 = 1 << 14;
const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(50);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Why a computation ended without a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AbortReason {
    /// This much time has passed.
    Timeout(Duration),
    /// [`interrupt`] was called.
    Interrupted,
    /// A cancellation flag of the [`Deadline`] was set.
    Canceled,
    /// The fuel limit was exceeded. A retry with more fuel may succeed.
    OutOfFuel,
    /// A limit of `docs/limits.md` was exceeded. The text names it.
    LimitExceeded(String),
    /// The engine cannot model a construct of the program. It ends the engine's run, and is never caught earlier.
    Unsupported(String),
    /// The solver returned `unknown`. The text has its reason.
    SolverUnknown(String),
    /// The solver did not start, crashed, reported an error or gave an invalid response.
    SolverError(String),
    /// A panic or a failed consistency check: a bug in the checker.
    InternalError(String),
}

impl AbortReason {
    /// Recovers the argument of [`abort`]. Any other panic is an internal error.
    fn from_panic_payload(payload: Box<dyn Any + Send>) -> AbortReason {
        let payload = match payload.downcast::<AbortReason>() {
            Ok(reason) => return *reason,
            Err(payload) => payload,
        };
        let formatted_message = payload.downcast_ref::<String>().map(String::as_str);
        let literal_message = payload.downcast_ref::<&str>().copied();
        AbortReason::InternalError(formatted_message.or(literal_message).unwrap_or("a panic").to_owned())
    }

    /// Whether the enclosing computation can continue after an optional computation aborts for this reason.
    fn is_recoverable(&self) -> bool {
        match self {
            AbortReason::OutOfFuel | AbortReason::LimitExceeded(_) | AbortReason::SolverUnknown(_) => true,
            AbortReason::Timeout(_)
            | AbortReason::Interrupted
            | AbortReason::Canceled
            | AbortReason::Unsupported(_)
            | AbortReason::SolverError(_)
            | AbortReason::InternalError(_) => false,
        }
    }
}

impl fmt::Display for AbortReason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            AbortReason::Timeout(timeout) => write!(f, "timeout after {} s (`--timeout`)", timeout.as_secs_f64()),
            AbortReason::Interrupted | AbortReason::Canceled => f.write_str("the check was interrupted"),
            AbortReason::OutOfFuel => f.write_str("resource limit exceeded"),
            AbortReason::LimitExceeded(text)
            | AbortReason::Unsupported(text)
            | AbortReason::SolverUnknown(text)
            | AbortReason::SolverError(text)
            | AbortReason::InternalError(text) => f.write_str(text),
        }
    }
}

/// An optional expiration time and a set of cancellation flags. The default has neither.
#[derive(Clone, Debug, Default)]
pub struct Deadline {
    expiration: Option<Instant>,
    /// The time from the start to `expiration`, for the message.
    timeout: Duration,
    cancellation_flags: Vec<Arc<AtomicBool>>,
}

impl Deadline {
    /// A deadline that expires `timeout` from now, or never if `timeout` is `None` or too large to represent.
    pub fn after(timeout: Option<Duration>) -> Self {
        let expiration = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Deadline { expiration, timeout: timeout.unwrap_or_default(), cancellation_flags: Vec::new() }
    }

    /// A copy of this deadline that also expires when `flag` is set.
    pub fn with_cancellation(&self, flag: &Arc<AtomicBool>) -> Self {
        let cancellation_flags = self.cancellation_flags.iter().chain([flag]).cloned().collect();
        Deadline { cancellation_flags, ..*self }
    }

    /// The deadline of this thread's innermost [`run_with_budget`].
    pub fn current() -> Self {
        DEADLINE.with_borrow(Deadline::clone)
    }

    /// Why a computation with this deadline must abort now, or `None` if it may continue.
    pub fn abort_reason(&self) -> Option<AbortReason> {
        if IS_INTERRUPTED.load(Ordering::Relaxed) {
            return Some(AbortReason::Interrupted);
        }
        if self.cancellation_flags.iter().any(|flag| flag.load(Ordering::Relaxed)) {
            return Some(AbortReason::Canceled);
        }
        if self.expiration.is_some_and(|expiration| Instant::now() >= expiration) {
            return Some(AbortReason::Timeout(self.timeout));
        }
        None
    }
}

struct FuelCounter {
    consumed: Cell<u64>,
    limit: Cell<u64>,
    /// The value of `consumed` at which `check_limits` is next called.
    next_check: Cell<u64>,
    last_memory_check: Cell<Option<Instant>>,
}

impl FuelCounter {
    #[cold]
    fn check_limits(&self) {
        if let Some(reason) = DEADLINE.with_borrow(Deadline::abort_reason) {
            abort(reason);
        }
        if self.consumed.get() > self.limit.get() {
            abort(AbortReason::OutOfFuel);
        }
        // Checking again as soon as the limit is exceeded makes the point of the abort deterministic.
        let next_periodic_check = self.consumed.get().saturating_add(LIMIT_CHECK_INTERVAL_FUEL);
        self.next_check.set(next_periodic_check.min(self.limit.get().saturating_add(1)));
        self.check_memory_periodically();
    }

    fn check_memory_periodically(&self) {
        let now = Instant::now();
        let Some(last_check) = self.last_memory_check.get() else {
            self.last_memory_check.set(Some(now));
            return;
        };
        if now - last_check > MEMORY_CHECK_INTERVAL {
            self.last_memory_check.set(Some(now));
            if memory::check_exhaustion() {
                abort_limit_exceeded(format!("the memory limit of {} MiB was reached", memory::resident_limit() >> 20));
            }
        }
    }
}

thread_local! {
    static DEADLINE: RefCell<Deadline> = RefCell::default();
    static FUEL_COUNTER: FuelCounter = const {
        FuelCounter {
            consumed: Cell::new(0),
            limit: Cell::new(UNLIMITED),
            next_check: Cell::new(0),
            last_memory_check: Cell::new(None),
        }
    };
}

/// The thread-local state that a nested [`run_with_budget`] saves and restores.
struct Budget {
    deadline: Deadline,
    fuel_consumed: u64,
    fuel_limit: u64,
}

/// Installs `budget` on this thread, and returns the previous one.
fn replace_budget(budget: Budget) -> Budget {
    FUEL_COUNTER.with(|counter| {
        counter.next_check.set(0);
        Budget {
            deadline: DEADLINE.replace(budget.deadline),
            fuel_consumed: counter.consumed.replace(budget.fuel_consumed),
            fuel_limit: counter.limit.replace(budget.fuel_limit),
        }
    })
}

/// Makes every computation in the process abort with `AbortReason::Interrupted`, so that partial results are reported.
pub fn interrupt() {
    IS_INTERRUPTED.store(true, Ordering::Relaxed);
}

pub struct BudgetedRun<T> {
    pub result: Result<T, AbortReason>,
    pub fuel_consumed: u64,
}

/// Runs `body` with `deadline` and `fuel_limit`, and catches any abort or panic.
///
/// The enclosing budget neither restricts `body` nor is charged for it.
pub fn run_with_budget<T>(deadline: Deadline, fuel_limit: u64, body: impl FnOnce() -> T) -> BudgetedRun<T> {
    let outer_budget = replace_budget(Budget { deadline, fuel_consumed: 0, fuel_limit });
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    let inner_budget = replace_budget(outer_budget);
    BudgetedRun { result: result.map_err(AbortReason::from_panic_payload), fuel_consumed: inner_budget.fuel_consumed }
}

/// Runs the optional computation `body` with `fuel_limit`, and charges its fuel to the enclosing budget.
///
/// Returns `None` if it aborts with `OutOfFuel`, `LimitExceeded` or `SolverUnknown`. Every other abort propagates.
pub fn try_with_fuel<T>(fuel_limit: u64, body: impl FnOnce() -> T) -> Option<T> {
    let run = run_with_budget(Deadline::current(), fuel_limit, body);
    let value = match run.result {
        Ok(value) => Some(value),
        Err(reason) if reason.is_recoverable() => None,
        Err(reason) => abort(reason),
    };
    consume_fuel(run.fuel_consumed);
    value
}

/// Unwinds to the nearest [`run_with_budget`], without invoking the panic hook.
pub fn abort(reason: AbortReason) -> ! {
    panic::resume_unwind(Box::new(reason))
}

pub fn abort_limit_exceeded(text: impl Into<String>) -> ! {
    abort(AbortReason::LimitExceeded(text.into()))
}

pub fn abort_unsupported(text: impl Into<String>) -> ! {
    abort(AbortReason::Unsupported(text.into()))
}

/// The fuel consumed so far in the innermost [`run_with_budget`].
pub fn fuel_consumed() -> u64 {
    FUEL_COUNTER.with(|counter| counter.consumed.get())
}

/// The fuel remaining in the innermost [`run_with_budget`], or `None` if its limit is [`UNLIMITED`].
pub fn fuel_remaining() -> Option<u64> {
    let limit = FUEL_COUNTER.with(|counter| counter.limit.get());
    if limit == UNLIMITED { None } else { Some(limit.saturating_sub(fuel_consumed())) }
}

/// Aborts if `fuel` exceeds the remaining fuel. It also checks the deadline and the memory limit periodically.
#[inline]
pub fn consume_fuel(fuel: u64) {
    FUEL_COUNTER.with(|counter| {
        let consumed = counter.consumed.get().saturating_add(fuel);
        counter.consumed.set(consumed);
        if consumed >= counter.next_check.get() {
            counter.check_limits();
        }
    });
}

/// Aborts if the deadline has expired or a limit is exceeded. For polling loops, which consume no fuel.
pub fn check_limits() {
    FUEL_COUNTER.with(FuelCounter::check_limits);
}
