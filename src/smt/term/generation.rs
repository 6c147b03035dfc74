//! The debug-build check that a handle is used only in the arena that created it.
//!
//! Every arena has a process-wide unique generation number, and every handle to one of its nodes carries that number
//! in an [`ArenaTag`]. In release builds the tag is zero-sized and every function here is empty.
//!
//! The tag never affects equality, ordering or hashing, so debug and release builds create the same terms.

use std::hash::{Hash, Hasher};

/// Identifies the arena that a handle belongs to.
///
/// `PartialEq` is derived so that constant handles such as `Cond::TRUE` can be used as patterns. Two handles with
/// the same bits are either both constants (`None`) or both nodes (`Some`), so their tags always compare equal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ArenaTag {
    #[cfg(debug_assertions)]
    generation: Option<debug::Generation>,
}

impl ArenaTag {
    /// The tag of a constant, which is valid in every arena.
    pub const CONSTANT: ArenaTag = ArenaTag {
        #[cfg(debug_assertions)]
        generation: None,
    };

    /// The tag of a node of this thread's current arena.
    #[inline]
    pub fn current() -> ArenaTag {
        ArenaTag {
            #[cfg(debug_assertions)]
            generation: Some(debug::CURRENT_GENERATION.get()),
        }
    }

    /// # Panics
    /// In debug builds, if the tag belongs to an arena other than this thread's current one.
    #[inline]
    pub fn debug_assert_current(self) {
        #[cfg(debug_assertions)]
        if let Some(generation) = self.generation {
            generation.assert_current();
        }
    }
}

impl Hash for ArenaTag {
    #[inline]
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// Makes a new generation current on this thread, and restores the previous one when dropped.
pub(super) struct GenerationGuard {
    #[cfg(debug_assertions)]
    outer_generation: debug::Generation,
}

impl GenerationGuard {
    pub fn new() -> GenerationGuard {
        GenerationGuard {
            #[cfg(debug_assertions)]
            outer_generation: debug::CURRENT_GENERATION.replace(debug::Generation::allocate()),
        }
    }
}

#[cfg(debug_assertions)]
impl Drop for GenerationGuard {
    fn drop(&mut self) {
        debug::CURRENT_GENERATION.set(self.outer_generation);
    }
}

#[cfg(debug_assertions)]
mod debug {
    use std::cell::Cell;
    use std::cmp::Ordering;
    use std::num::NonZeroU32;
    use std::sync::atomic::{self, AtomicU32};

    static NEXT_GENERATION: AtomicU32 = AtomicU32::new(1);

    thread_local! {
        pub static CURRENT_GENERATION: Cell<Generation> = Cell::new(Generation::allocate());
    }

    /// The number of an arena. All generations compare equal: only `assert_current` distinguishes them.
    #[derive(Clone, Copy)]
    pub struct Generation(NonZeroU32);

    impl Generation {
        /// If the counter wraps around, numbers are reused, which can only cause a missed detection.
        pub fn allocate() -> Generation {
            let number = NEXT_GENERATION.fetch_add(1, atomic::Ordering::Relaxed);
            Generation(NonZeroU32::new(number).unwrap_or(NonZeroU32::MAX))
        }

        pub fn assert_current(self) {
            let current = CURRENT_GENERATION.get();
            assert!(
                self.0 == current.0,
                "a term created in arena {} was used in arena {}: only constants may cross `with_new_arena` or threads",
                self.0,
                current.0
            );
        }
    }

    impl PartialEq for Generation {
        #[inline]
        fn eq(&self, _: &Generation) -> bool {
            true
        }
    }

    impl Eq for Generation {}

    impl PartialOrd for Generation {
        #[inline]
        fn partial_cmp(&self, other: &Generation) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    impl Ord for Generation {
        #[inline]
        fn cmp(&self, _: &Generation) -> Ordering {
            Ordering::Equal
        }
    }
}
