//! The limits on resident memory and on worker threads, derived from resource limits such as `ulimit -v`.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::base::limits;

/// A worker has its own stack, and may have two Z3 threads.
const STACKS_PER_WORKER: usize = 3;

static ADDRESS_SPACE_LIMIT: LazyLock<Option<usize>> = LazyLock::new(read_address_space_limit);
static EXHAUSTION_COUNT: AtomicUsize = AtomicUsize::new(0);

/// The smaller of the soft limits `RLIMIT_AS` and `RLIMIT_DATA` in bytes, or `None` if both are infinite.
#[cfg(unix)]
fn read_address_space_limit() -> Option<usize> {
    let read_soft_limit = |resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the pointer is valid for the call. On failure `limit` is unchanged.
        unsafe { libc::getrlimit(resource, &mut limit) };
        if limit.rlim_cur == libc::RLIM_INFINITY { None } else { usize::try_from(limit.rlim_cur).ok() }
    };
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().filter_map(read_soft_limit).min()
}

#[cfg(not(unix))]
fn read_address_space_limit() -> Option<usize> {
    None
}

/// If the address space is limited, reduces the allocators' reservations so that the thread stacks still fit.
///
/// It must run before the first allocation, and does not allocate.
pub fn configure_allocators() {
    const ARENA_RESERVE_KIB: std::ffi::c_long = 64 << 10;
    if ADDRESS_SPACE_LIMIT.is_none() {
        return;
    }
    mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, ARENA_RESERVE_KIB);
    // Z3 uses the C library's allocator, which reserves 64 MiB for each thread.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes no pointers.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// The number of workers whose stacks fit in half of the address space, and at least 1.
pub fn max_worker_count() -> usize {
    let Some(address_space_bytes) = *ADDRESS_SPACE_LIMIT else { return usize::MAX };
    let bytes_per_worker = STACKS_PER_WORKER * limits::STACK_BYTES;
    (address_space_bytes / 2 / bytes_per_worker).max(1)
}

/// The limit on resident memory, in bytes.
///
/// It is at most a quarter of the address space, because reallocating a vector temporarily triples its memory.
pub fn resident_limit() -> usize {
    match *ADDRESS_SPACE_LIMIT {
        Some(address_space_bytes) => limits::MAX_MEMORY_BYTES.min(address_space_bytes / 4),
        None => limits::MAX_MEMORY_BYTES,
    }
}

/// Whether the process's resident memory exceeds [`resident_limit`]. If so, it increments [`exhaustion_count`].
pub fn check_exhaustion() -> bool {
    let is_exhausted = memory_stats::memory_stats().is_some_and(|usage| usage.physical_mem > resident_limit());
    if is_exhausted {
        EXHAUSTION_COUNT.fetch_add(1, Ordering::Relaxed);
    }
    is_exhausted
}

/// The number of calls to [`check_exhaustion`], on any thread, that returned `true`.
pub fn exhaustion_count() -> usize {
    EXHAUSTION_COUNT.load(Ordering::Relaxed)
}
