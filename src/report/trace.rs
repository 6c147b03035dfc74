//! Saved traces. `docs/traces.md` describes the format; every released version must stay readable.
//!
//! serde derives the keys from the field names, and puts the type names into error messages.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::json::encode_value;
use super::summary::get_function_name;
use crate::base::index::ProcessId;
use crate::base::limits;
use crate::base::verdict::Kind as ViolationKind;
use crate::driver::{JobExecution, JobResult, Options, Report};
use crate::ir::{Buffer, CallMode, Effects};
use crate::machine::{Step, Witness, WitnessKind};
use crate::semantics::Value;
use crate::smt::term::Term;

const FORMAT_NAME: &str = "minimp-trace";
const FIRST_VERSION: u64 = 1;
/// Version 2 adds the steps and choices of the waits after `atomic` blocks. A trace without any keeps version 1.
const LATEST_VERSION: u64 = 2;

/// The serialized form of a [`WitnessKind`].
#[derive(Serialize, Deserialize)]
enum Ending {
    #[serde(rename = "violation")]
    Violation,
    /// A lasso, with the index of the first step of its cycle.
    #[serde(rename = "repeats-from")]
    RepeatsFrom(usize),
    /// A divergence, with its process ID.
    #[serde(rename = "diverges")]
    Diverges(usize),
}

/// The options that affect the semantics of the program.
#[derive(Serialize, Deserialize)]
struct SavedOptions {
    bound: Option<usize>,
    buffer: Option<String>,
    defines: Vec<(String, String)>,
    function: Option<String>,
    modular: bool,
}

impl SavedOptions {
    /// The options that rebuild the harness of `result`.
    fn new(options: &Options, result: &JobResult) -> SavedOptions {
        let mut saved = SavedOptions {
            bound: options.bound,
            buffer: options.buffer.to_cli_value(),
            defines: options.defines.clone(),
            function: options.function.clone(),
            modular: options.modular,
        };
        // Under `--modular`, the violation may come from a harness with the real calls.
        let entry = &result.harness.program.entry;
        if options.modular && entry.call_mode == CallMode::Real {
            saved.modular = false;
            saved.function = if entry.is_function_harness { Some(get_function_name(result).to_owned()) } else { None };
        }
        saved
    }
}

#[derive(Serialize, Deserialize)]
pub struct SavedTrace {
    format: String,
    version: u64,
    /// The kind of the violation.
    pub kind: String,
    pub line: usize,
    message: String,
    options: SavedOptions,
    /// The function that every process starts in.
    pub entry: String,
    nprocs: usize,
    inputs: serde_json::Map<String, Json>,
    /// For each process, its choices in order.
    choices: Vec<Vec<Json>>,
    /// The process ID of each step. They are validated by [`SavedTrace::witness`].
    schedule: Vec<usize>,
    ending: Ending,
}

impl SavedTrace {
    /// The trace of the violation in `report`, if it has one.
    pub fn from_report(report: &Report) -> Option<SavedTrace> {
        let counterexample = report.counterexample()?;
        let violation = report.violation()?;
        let result = counterexample.result;
        let witness = counterexample.execution.to_witness(|_| true);
        Some(SavedTrace {
            format: FORMAT_NAME.into(),
            version: select_version(counterexample, report.options.buffer),
            kind: violation.kind.to_string(),
            line: report.sources.line(violation.span),
            message: violation.message.clone(),
            options: SavedOptions::new(&report.options, result),
            entry: get_function_name(result).to_owned(),
            nprocs: result.process_count,
            inputs: witness.inputs.iter().map(|(name, value)| (name.clone(), encode_value(value))).collect(),
            choices: witness.choices.iter().map(|choices| choices.iter().map(encode_value).collect()).collect(),
            schedule: witness.schedule.iter().map(|&pid| pid.index()).collect(),
            ending: match witness.kind {
                WitnessKind::Lasso(cycle_start) => Ending::RepeatsFrom(cycle_start),
                WitnessKind::Divergence(pid) => Ending::Diverges(pid.index()),
                WitnessKind::Violation | WitnessKind::Goal(_) | WitnessKind::Prefix => Ending::Violation,
            },
        })
    }

    /// A JSON object with one field on each line.
    pub fn to_json(&self) -> String {
        let Ok(Json::Object(fields)) = serde_json::to_value(self) else {
            unreachable!("a struct with string keys serializes to an object")
        };
        let lines = fields.iter().map(|(name, value)| format!("  \"{name}\": {value}")).join(",\n");
        format!("{{\n{lines}\n}}\n")
    }

    /// The error says what is wrong with `text`.
    pub fn from_json(text: &str) -> Result<SavedTrace, String> {
        const BYTE_ORDER_MARK: char = '\u{feff}';
        let json: Json = serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK))
            .map_err(|error| format!("it is not JSON: {error}"))?;
        let version = if json["format"] == FORMAT_NAME { json["version"].as_u64() } else { None };
        match version {
            Some(FIRST_VERSION..=LATEST_VERSION) => {
                serde_json::from_value(json).map_err(|error| format!("malformed trace: {error}"))
            }
            Some(version) => Err(format!(
                "it has version {version}, and this minimp reads versions {FIRST_VERSION} to {LATEST_VERSION}"
            )),
            None => Err("it was not written by `--save-trace`".into()),
        }
    }

    /// Whether the violation is an unreachable goal, which no single execution can show.
    pub fn is_unreachable_goal(&self) -> bool {
        self.kind.parse() == Ok(ViolationKind::Unreachable)
    }

    /// The options with which to load the program for a replay.
    pub fn to_options(&self) -> Result<Options, String> {
        let saved = &self.options;
        let buffer = match &saved.buffer {
            Some(text) => text.parse::<Buffer>()?,
            None => Buffer::default(),
        };
        Ok(Options {
            nprocs: Some(self.nprocs..=self.nprocs),
            bound: saved.bound,
            buffer,
            defines: saved.defines.clone(),
            function: saved.function.clone(),
            modular: saved.modular,
            ..Options::default()
        })
    }

    /// Validates the process IDs and decodes the values.
    pub fn to_witness(&self) -> Result<Witness, String> {
        const INVALID_VALUE: &str = "malformed trace: a value is not an integer or an array";
        if !self.has_valid_processes() {
            return Err("malformed trace: its processes do not agree with `nprocs`".into());
        }
        let mut inputs = Vec::new();
        for (name, json) in &self.inputs {
            inputs.push((name.clone(), decode_value(json).ok_or(INVALID_VALUE)?));
        }
        let mut choices = Vec::new();
        for process_choices in &self.choices {
            choices.push(decode_values(process_choices).ok_or(INVALID_VALUE)?);
        }
        Ok(Witness {
            inputs,
            choices,
            schedule: self.schedule.iter().copied().map(ProcessId::new).collect(),
            kind: match self.ending {
                Ending::Violation => WitnessKind::Violation,
                Ending::RepeatsFrom(cycle_start) => WitnessKind::Lasso(cycle_start),
                Ending::Diverges(pid) => WitnessKind::Divergence(ProcessId::new(pid)),
            },
            has_eager_blocks: self.version == FIRST_VERSION,
        })
    }

    fn has_valid_processes(&self) -> bool {
        let has_valid_ending = match self.ending {
            Ending::Diverges(pid) => pid < self.nprocs,
            Ending::Violation | Ending::RepeatsFrom(_) => true,
        };
        (1..=limits::MAX_PROCESS_COUNT).contains(&self.nprocs)
            && self.choices.len() == self.nprocs
            && self.schedule.iter().all(|&pid| pid < self.nprocs)
            && has_valid_ending
    }
}

/// The oldest format version that can represent `counterexample`.
fn select_version(counterexample: JobExecution, buffer: Buffer) -> u64 {
    let harness = &counterexample.result.harness;
    let is_atomic_send =
        |step: &Step| harness.program.code[step.pc].is_atomic && harness.step_effects[step.pc].contains(Effects::SEND);
    let has_block_waits = buffer != Buffer::Unbounded && counterexample.execution.steps.iter().any(is_atomic_send);
    if has_block_waits { LATEST_VERSION } else { FIRST_VERSION }
}

/// The inverse of [`encode_value`].
fn decode_value(json: &Json) -> Option<Value> {
    match json {
        Json::Null => Some(Value::UNDEFINED),
        Json::Number(number) => Some(Term::from(number.as_i64()?).into()),
        Json::String(digits) => Some(Term::parse(digits)?.into()),
        Json::Array(items) => Some(Value::list(items.len().into(), decode_values(items)?)),
        Json::Object(object) => decode_empty_array(object.get("shape")?),
        Json::Bool(_) => None,
    }
}

fn decode_values(items: &[Json]) -> Option<Vec<Value>> {
    items.iter().map(decode_value).collect()
}

fn decode_empty_array(shape_json: &Json) -> Option<Value> {
    let mut shape = Vec::new();
    for length in shape_json.as_array()? {
        let length = u32::try_from(length.as_u64()?).ok()?;
        shape.push(Term::from(i64::from(length)));
    }
    if shape.first() != Some(&Term::ZERO) {
        return None;
    }
    Some(Value::array(shape, Vec::new()))
}
