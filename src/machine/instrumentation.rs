//! What the machine records about its steps, outside the state.

use rustc_hash::FxHashSet;

use super::execution::TraceEvent;
use super::recorder::TraceRecorder;
use super::state::StateComponent;
use crate::base::source::Span;

#[derive(Default)]
pub struct Instrumentation {
    /// If `Some`, collects the components that are read or written, in order and without consecutive duplicates.
    pub accessed: Option<Vec<StateComponent>>,
    /// The assertions, clauses and behaviors that were reached.
    pub reached: FxHashSet<Span>,
    pub(super) recorder: Option<TraceRecorder>,
}

impl Instrumentation {
    #[inline]
    pub(super) fn record_access(&mut self, component: StateComponent) {
        if let Some(accessed) = &mut self.accessed
            && accessed.last() != Some(&component)
        {
            accessed.push(component);
        }
    }

    /// Calls `make_event` only if a trace is being recorded.
    #[inline]
    pub(super) fn record_event(&mut self, make_event: impl FnOnce() -> TraceEvent) {
        if let Some(recorder) = &mut self.recorder {
            recorder.record_event(make_event());
        }
    }
}
