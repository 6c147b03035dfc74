//! The memory limit of the explicit-state search.

use crate::base::{budget, limits};

/// Aborts the search if `size_in_bytes` exceeds the limit.
#[inline]
pub fn check_memory_limit(size_in_bytes: usize) {
    if size_in_bytes > limits::MAX_SEARCH_BYTES {
        budget::abort_limit_exceeded(format!(
            "the explicit search reached its memory limit of {} MiB",
            limits::MAX_SEARCH_BYTES >> 20
        ));
    }
}
