//! The bounds on loops, recursion and symbolic sizes, and the policy for increasing them.

use std::collections::BTreeMap;

use crate::base::limits;
use crate::semantics::{BoundExceeded, BoundKind, BoundSite};
use crate::smt::term::Term;

/// A symbolic length or range whose upper bound is at most this is expanded in full from the start.
const MAX_EAGER_SIZE: usize = 256;
/// The largest bound on a loop, a recursion or a size that depends on symbolic values.
const MAX_SYMBOLIC_BOUND: usize = 1 << 14;
/// The largest bound on the length of an array that can have any length.
const MAX_UNBOUNDED_ARRAY_BOUND: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Bounds {
    /// The user's `--bound`.
    pub user_bound: Option<usize>,
    /// The current bound of each site that no longer has its initial bound.
    increased_bounds: BTreeMap<BoundSite, usize>,
    /// The arrays whose length was found to have no upper bound.
    unbounded_sites: Vec<BoundSite>,
}

/// A bound starts at `initial`, and is multiplied by `factor` until it reaches `max`.
struct GrowthPolicy {
    initial: usize,
    factor: usize,
    max: usize,
}

impl GrowthPolicy {
    fn for_kind(kind: BoundKind) -> GrowthPolicy {
        match kind {
            BoundKind::SymbolicLoop | BoundKind::SymbolicRecursion | BoundKind::Length | BoundKind::Range => {
                GrowthPolicy { initial: 4, factor: 2, max: MAX_SYMBOLIC_BOUND }
            }
            BoundKind::NondeterministicLoop => GrowthPolicy { initial: 8, factor: 2, max: MAX_SYMBOLIC_BOUND },
            BoundKind::Forever => GrowthPolicy { initial: 2, factor: 2, max: 1 << 12 },
            BoundKind::ConcreteLoop => GrowthPolicy { initial: 1 << 13, factor: 16, max: 1 << 40 },
            BoundKind::ConcreteRecursion => GrowthPolicy { initial: 1 << 8, factor: 16, max: limits::MAX_CALL_DEPTH },
            BoundKind::UnboundedLength => GrowthPolicy { initial: 2, factor: 2, max: MAX_SYMBOLIC_BOUND },
            BoundKind::Bits => GrowthPolicy { initial: 8, factor: 2, max: 128 },
        }
    }
}

impl Bounds {
    pub fn new(user_bound: Option<usize>) -> Bounds {
        Bounds { user_bound, ..Bounds::default() }
    }

    /// The bound of `site` when `user_bound` does not apply to it.
    fn automatic_bound(&self, site: BoundSite) -> usize {
        if let Some(&bound) = self.increased_bounds.get(&site) {
            return bound;
        }
        let initial = GrowthPolicy::for_kind(site.kind).initial;
        match self.user_bound {
            Some(user_bound) if site.kind.is_length() => user_bound.min(initial),
            _ => initial,
        }
    }

    /// `user_bound`, if it applies to `site`.
    fn user_bound_for(&self, site: BoundSite) -> Option<usize> {
        self.user_bound.filter(|_| match site.kind {
            BoundKind::Range | BoundKind::Bits => false,
            BoundKind::Length => self.unbounded_sites.contains(&site),
            BoundKind::SymbolicLoop
            | BoundKind::NondeterministicLoop
            | BoundKind::ConcreteLoop
            | BoundKind::Forever
            | BoundKind::SymbolicRecursion
            | BoundKind::ConcreteRecursion
            | BoundKind::UnboundedLength => true,
        })
    }

    /// The unwinding bound of a loop or a recursion.
    pub fn iteration_bound(&self, site: BoundSite, process_count: usize) -> usize {
        // A nondeterministic loop often receives once from every process, so a smaller bound would be wasted.
        let min_bound = if site.kind == BoundKind::NondeterministicLoop { process_count } else { 0 };
        self.user_bound_for(site).unwrap_or(self.automatic_bound(site).max(min_bound))
    }

    /// The bound on a length, a range or a bit width whose actual size is `required`.
    pub fn size_bound(&self, site: BoundSite, required: Term) -> usize {
        let range = required.range();
        let max_size = match range.high {
            Some(high) if site.kind != BoundKind::Bits => high.max(0) as usize,
            _ => usize::MAX,
        };
        if let Some(user_bound) = self.user_bound_for(site) {
            return user_bound.min(max_size);
        }
        if max_size <= MAX_EAGER_SIZE || (max_size != usize::MAX && required.is_constant()) {
            return max_size;
        }
        let min_size = range.low.map_or(0, |low| low.clamp(0, MAX_SYMBOLIC_BOUND as i64) as usize);
        self.automatic_bound(site).max(min_size).min(max_size)
    }

    /// The length above which the array at `site` counts as unbounded. `None` if `site` is no array length, or is
    /// already marked as unbounded.
    pub fn unbounded_threshold(&self, site: BoundSite) -> Option<Term> {
        if !site.kind.is_length() || self.unbounded_sites.contains(&site) {
            return None;
        }
        Some(GrowthPolicy::for_kind(site.kind).max.into())
    }

    pub fn mark_unbounded(&mut self, site: BoundSite) {
        self.unbounded_sites.push(site);
    }

    /// Whether no finite bound is sufficient for `site`.
    pub fn is_unbounded(&self, site: BoundSite) -> bool {
        site.kind == BoundKind::Forever || self.unbounded_sites.contains(&site)
    }

    /// The bound to try after `exceeded`, or `None` if its bound is final.
    fn next_bound(&self, exceeded: &BoundExceeded) -> Option<usize> {
        let site = exceeded.site;
        if let Some(user_bound) = self.user_bound_for(site) {
            // A length has an automatic bound until it is marked as unbounded, and that may be below `user_bound`.
            return (site.kind == BoundKind::Length && exceeded.bound < user_bound).then_some(user_bound);
        }
        let policy = GrowthPolicy::for_kind(site.kind);
        let max_bound = if self.unbounded_sites.contains(&site) { MAX_UNBOUNDED_ARRAY_BOUND } else { policy.max };
        let current = exceeded.required.as_usize().unwrap_or(0).max(exceeded.bound).max(1);
        if current >= max_bound {
            return None;
        }
        Some((current * policy.factor).min(max_bound))
    }

    pub fn can_increase(&self, exceeded: &BoundExceeded) -> bool {
        self.next_bound(exceeded).is_some()
    }

    /// Increases the bound of the site of `exceeded`, unless it is final.
    pub fn increase(&mut self, exceeded: &BoundExceeded) {
        if let Some(bound) = self.next_bound(exceeded) {
            self.increased_bounds.insert(exceeded.site, bound);
        }
    }
}
