//! The source keeps to the layers that `docs/architecture.md` lists.

use std::collections::BTreeMap;

use itertools::Itertools;
use petgraph::graph::DiGraph;

use crate::module_graph::{ItemPath, ModuleGraph};
use crate::support::{list_files, project_root, read_project_file};

/// Module paths, from the lowest layer to the highest.
struct Layers(Vec<ItemPath>);

impl Layers {
    fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Layers {
        Layers(names.into_iter().map(|name| name.split('/').map(str::to_owned).collect()).collect())
    }

    /// The innermost layer that contains `module`. The crate root and `main.rs` are above all layers.
    fn index_of(&self, module: &ItemPath) -> usize {
        if module.is_empty() || *module == ["main"] {
            return self.0.len();
        }
        let containing = self.0.iter().enumerate().filter(|(_, layer)| module.starts_with(layer));
        let (index, _) =
            containing.max_by_key(|(_, layer)| layer.len()).unwrap_or_else(|| panic!("{module:?} is in no layer"));
        index
    }
}

/// The names in the first column of the first table.
fn read_documented_layers() -> Layers {
    let text = read_project_file("docs/architecture.md");
    let rows = text.lines().skip_while(|line| !line.starts_with("| `")).take_while(|line| line.starts_with("| `"));
    let first_cells = rows.filter_map(|row| row.split('|').nth(1));
    Layers::new(first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)))
}

fn parse_source_tree() -> ModuleGraph {
    ModuleGraph::parse(list_files("src", "rs").into_iter().map(|path| {
        let relative_path = path.strip_prefix(project_root().join("src")).unwrap().to_str().unwrap().to_owned();
        (relative_path, read_project_file(&path))
    }))
}

fn find_upward_imports(graph: &ModuleGraph, layers: &Layers) -> Vec<String> {
    let mut errors = Vec::new();
    for (path, module) in &graph.modules {
        if module.has_glob_reexport {
            errors.push(format!("{} has a glob re-export, which hides what is imported", path.join("/")));
        }
        for dependency in graph.find_dependencies(path) {
            if layers.index_of(&dependency) > layers.index_of(path) {
                errors.push(format!("{} imports from {}", path.join("/"), dependency.join("/")));
            }
        }
    }
    errors
}

/// A file may use the definitions of a `mod.rs` that contains it. Every other import counts.
fn find_import_cycles(graph: &ModuleGraph) -> Vec<String> {
    let mut imports = DiGraph::<&ItemPath, ()>::new();
    let nodes: BTreeMap<_, _> = graph.modules.keys().map(|path| (path, imports.add_node(path))).collect();
    for (&path, &node) in &nodes {
        for dependency in graph.find_dependencies(path).iter().filter(|dependency| !path.starts_with(dependency)) {
            imports.add_edge(node, nodes[dependency], ());
        }
    }
    let cycles = petgraph::algo::tarjan_scc(&imports).into_iter().filter(|component| component.len() > 1);
    cycles.map(|cycle| cycle.iter().map(|&node| imports[node].join("/")).sorted().join(", ")).collect()
}

/// Rust's orphan rule, applied to layers: an `impl` needs its type, its trait or a trait argument to be local.
fn find_foreign_impls(graph: &ModuleGraph, layers: &Layers) -> Vec<String> {
    let mut errors = Vec::new();
    for (path, module) in &graph.modules {
        let is_in_layer = |definition: &ItemPath| layers.index_of(definition) == layers.index_of(path);
        for block in &module.impl_blocks {
            let has_local_trait = block.trait_paths.iter().any(|name| graph.is_defined_in(path, name, is_in_layer));
            if !is_in_layer(&graph.resolve(path, &block.self_type)) && !has_local_trait {
                errors.push(format!("{} has an impl for {}", path.join("/"), block.self_type.join("::")));
            }
        }
    }
    errors
}

#[test]
fn imports_only_go_to_lower_layers() {
    assert_eq!(find_upward_imports(&parse_source_tree(), &read_documented_layers()), [""; 0]);
}

#[test]
fn files_have_no_import_cycles() {
    assert_eq!(find_import_cycles(&parse_source_tree()), [""; 0]);
}

#[test]
fn no_layer_extends_the_types_of_another() {
    assert_eq!(find_foreign_impls(&parse_source_tree(), &read_documented_layers()), [""; 0]);
}

/// With a `_` arm, a new instruction would silently get that arm's decision.
#[test]
fn every_match_on_an_instruction_is_exhaustive() {
    for (path, module) in parse_source_tree().modules {
        assert!(!module.has_catch_all_op_match, "{} matches on `Op` with a catch-all arm", path.join("/"));
    }
}

#[test]
fn only_the_command_line_prints() {
    const OUTPUT_NAMES: [&str; 7] = ["print", "println", "eprint", "eprintln", "dbg", "stdout", "stderr"];
    for (path, module) in parse_source_tree().modules {
        let prints = OUTPUT_NAMES.iter().any(|&name| module.called_names.contains(name));
        assert!(!prints || path.starts_with(&["cli".to_owned()]), "{} prints", path.join("/"));
    }
}

#[test]
fn the_checks_detect_each_kind_of_violation() {
    let sources = [
        ("lib.rs", "mod low; mod high;"),
        ("low/mod.rs", "mod a; mod b; pub use a::A; pub use b::B;"),
        ("low/a.rs", "use super::B; pub struct A; #[cfg(test)] mod tests { use crate::high::High; }"),
        ("low/b.rs", "pub struct B; fn f() { assert!(crate::low::A::f(), crate::high::High); }"),
        (
            "high.rs",
            "use crate::low::{self, A}; pub struct High; trait Local {}
             fn f(op: Op) { match op { Op::Skip => {} _ => {} } }
             impl A {} impl Default for low::B {} impl Local for A {} impl From<High> for A {}",
        ),
    ];
    let graph = ModuleGraph::parse(sources.map(|(path, text)| (path.to_owned(), text.to_owned())));
    let layers = Layers::new(["low", "high"]);
    assert_eq!(find_upward_imports(&graph, &layers), ["low/b imports from high"]);
    assert!(graph.modules[&vec!["high".to_owned()]].has_catch_all_op_match);
    assert_eq!(find_import_cycles(&graph), ["high, low/a, low/b"]);
    assert_eq!(find_foreign_impls(&graph, &layers), ["high has an impl for A", "high has an impl for low::B"]);
}
