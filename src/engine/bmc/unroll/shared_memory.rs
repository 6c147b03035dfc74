//! Shared variables during unrolling. A step reads fresh variables from each location that it accesses, and the
//! encoding equates them with the latest write.

use std::ops::Range;

use super::refinement::{RefinementState, RequiredAbstractions, ValueSource};
use crate::base::index::ProcessId;
use crate::engine::bmc::events::{Access, EventGraph, LocationId, MemoryLocation, StepId};
use crate::engine::symbolic::AbstractValue;
use crate::ir::Program;
use crate::semantics::{Value, accessed_elements};

/// The fresh variables that a step has read from a location.
pub struct SharedRead {
    location: LocationId,
    value: Value,
}

pub struct SharedMemory<'a> {
    program: &'a Program,
    /// For each variable, its value as the current step sees it. Only the locations in `current_reads` are valid.
    values: Vec<Value>,
    locations: Vec<MemoryLocation>,
    /// For each variable, its indices in `locations`.
    location_ranges: Vec<Range<usize>>,
    current_reads: Vec<SharedRead>,
    accesses: Vec<Access>,
}

impl<'a> SharedMemory<'a> {
    /// An array with a fixed, constant length gets a location for each element. Any other variable is one location.
    pub fn new(program: &'a Program, initial_values: &[Value], refinement: &RefinementState) -> Self {
        let mut locations = Vec::new();
        let mut location_ranges = Vec::new();
        for (variable, (declaration, value)) in program.shared.iter().zip(initial_values).enumerate() {
            let new_location = |element: Option<usize>, rank: usize, initial_value: &Value| {
                let known_values = AbstractValue::from_value(rank, initial_value);
                let abstraction = refinement.get_abstraction(ValueSource::SharedVariable(variable), known_values);
                MemoryLocation { variable, element, initial_value: initial_value.clone(), abstraction }
            };
            let first_index = locations.len();
            let rank = declaration.ty.rank;
            if declaration.has_fixed_lengths() && value.shape().first().is_some_and(|length| length.is_constant()) {
                for (index, item) in value.items().iter().enumerate() {
                    locations.push(new_location(Some(index), rank - 1, item));
                }
            } else {
                locations.push(new_location(None, rank, value));
            }
            location_ranges.push(first_index..locations.len());
        }
        SharedMemory {
            program,
            values: initial_values.to_vec(),
            locations,
            location_ranges,
            current_reads: Vec::new(),
            accesses: Vec::new(),
        }
    }

    /// Records that `step` accesses `element` of `variable`, or all of it. Returns how many of those locations the step
    /// had not accessed before.
    pub fn record_access(&mut self, pid: ProcessId, step: StepId, variable: usize, element: Option<usize>) -> usize {
        let range = self.location_ranges[variable].clone();
        let has_element_locations = !range.is_empty() && self.locations[range.start].element.is_some();
        let earlier_read_count = self.current_reads.len();
        for location in accessed_elements(range, element.filter(|_| has_element_locations)).map(LocationId::new) {
            if self.current_reads.iter().any(|read| read.location == location) {
                continue;
            }
            let MemoryLocation { element, abstraction, .. } = &self.locations[location];
            let subscript = element.map(|index| format!("[{index}]")).unwrap_or_default();
            let name = format!("p{pid}.step{step}.{}{subscript}", self.program.shared[variable].name);
            let value = abstraction.instantiate(&name);
            *self.location_mut(location) = value.clone();
            self.current_reads.push(SharedRead { location, value });
        }
        self.current_reads.len() - earlier_read_count
    }

    /// The caller must have recorded its access.
    pub fn variable_mut(&mut self, variable: usize) -> &mut Value {
        &mut self.values[variable]
    }

    fn location_mut(&mut self, location: LocationId) -> &mut Value {
        let MemoryLocation { variable, element, .. } = self.locations[location];
        match element {
            Some(index) => &mut self.values[variable].items_mut()[index],
            None => &mut self.values[variable],
        }
    }

    /// Removes the reads of an enabling condition, so that other steps can be unrolled before its own.
    pub fn take_reads(&mut self) -> Vec<SharedRead> {
        std::mem::take(&mut self.current_reads)
    }

    /// Gives the current step the values that its enabling condition has read.
    pub fn restore_reads(&mut self, reads: Vec<SharedRead>) {
        for read in &reads {
            *self.location_mut(read.location) = read.value.clone();
        }
        self.current_reads = reads;
    }

    /// Records what `step` has read from and written to each location that it accessed.
    pub fn finish_step(&mut self, step: StepId) {
        for SharedRead { location, value: value_before } in self.take_reads() {
            let value_after = self.location_mut(location).clone();
            self.accesses.push(Access { step, location, value_before, value_after });
        }
    }

    /// Checks that the abstraction of each location covers every value that is written to it.
    pub fn check_abstractions(&self, requirements: &mut RequiredAbstractions) {
        for access in &self.accesses {
            let location = &self.locations[access.location];
            let written = AbstractValue::from_value(location.abstraction.lengths.len(), &access.value_after);
            requirements.check(ValueSource::SharedVariable(location.variable), &location.abstraction, &written);
        }
    }

    /// Moves the locations and the accesses to `events`.
    pub fn finish(self, events: &mut EventGraph) {
        events.locations = self.locations;
        events.accesses = self.accesses;
    }
}
