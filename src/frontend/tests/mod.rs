//! Tests of the IR validator and printer. They are in this layer because they need a front end to produce the IR.

mod printer;
mod validator;

use std::path::Path;

use super::minimp::{lower, syntax};
use crate::ir::{Buffer, Harness, Program};

/// Uses every instruction except `ContractStub`, and every kind of top-level declaration.
const ALL_CONSTRUCTS: &str = r#"const int LIMIT = 2;
input int n in 0 .. LIMIT;
shared bool ready = false;
int total[NPROCS] = 0;
int twice(int v) = 2 * v;
assume n != 1;
invariant small: \forall p in 0 .. NPROCS - 1; \at(done) ==> total[p] < 100;
reachable finished: \at(done);
spec Pairs {
  large(v) matches put(v) with v > 1;
  Main = { let v; put(v) Rest<v + 1> }* \/ (large(_) >> all);
  Rest<k> = if (k > 0) take(k - 1)? else empty;
}
/*@ requires x >= 0; assigns \nothing; ensures \result > x; */
int next(int x) { return x + 1; }
void main() {
  int sender;
  for (int i = 0; i < n; i++) send twice(i) to 0;
  recv total[PID] from any sender;
  atomic { await !ready; ready = true; }
  total[0] += next(choose(0, 1));
  emit put(1);
  emit take(1);
  assume sender >= 0;
  print("a\n\"b\"", -sender);
  done: assert total[0] > 0;
}
"#;

const COLLECTIVE_CALL: &str = r"int data[2];
int unused;
/*@ collective:
      requires root == \on(root, 0);
      assigns data[0 .. 1];
      behavior other:
        assumes PID != root;
        waitsfor root;
        ensures data[0] == \old(root); */
void publish(int root) { for (int i = 0; i < 2; i++) data[i] = root; }
void main() { publish(0); }
";

fn lower_source(source: &str, buffer: Buffer) -> Program {
    let parsed = syntax::load_program(Path::new("test.mmp"), Some(source));
    assert_eq!(parsed.errors, []);
    let output = lower::lower_program(&parsed, &[], buffer);
    assert_eq!(output.errors, []);
    output.program
}

/// The harness of `ALL_CONSTRUCTS`, with bounded buffers.
fn build_main_harness() -> Harness {
    let program = lower_source(ALL_CONSTRUCTS, Buffer::Holds(1));
    super::build_harnesses(&program, None).unwrap().remove(0)
}

/// The harness of `COLLECTIVE_CALL` in which `publish` is stubbed.
fn build_stubbed_harness() -> Harness {
    let program = lower_source(COLLECTIVE_CALL, Buffer::Unbounded);
    super::build_modular_harnesses(&program, None, 2).unwrap().remove(0)
}
